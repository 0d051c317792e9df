"""What a shift test's result says."""

from typing import Any

from ...cases.views import View
from ...networks.model_settings import NETWORKS
from ...render.blocks import (
    Banner,
    Beside,
    Block,
    Figures,
    Gallery,
    Section,
    Table,
    Text,
    points_to_note,
)
from ...render.charts import DEPLOYMENT, GREY, REFERENCE, Axis, Chart, Mark, Series
from ...render.phrases import p_text, share_text
from ...stats.histograms import histograms
from ...verdicts import Level
from ...wording import capitalised, count, listing, spoken
from .catalogue import METHODS
from .explanation.report import causes_section, mix_section, newcomers
from .result import Counts, ShiftResult, Verdict


def banner(result: ShiftResult) -> Banner:
    if result.verdict is Verdict.TOO_FEW:
        text = "These sets cannot show a shift or rule one out. The points below say what to do."
        return Banner(Level.UNKNOWN, "Too few patients to tell", text)
    if result.shifted:
        text = (
            f"The deployment {result.unit}s differ from the reference by more than chance explains. A shift is not "
            f"proof of harm: it is a reason to check how the model performs on these {result.unit}s."
        )
        return Banner(Level.CHANGE, "Shift detected", text)
    if result.blind:
        text = (
            "The recorded attributes show no shift. But the sets do not give the same kind of scores or decisions, "
            "so a change in the device's results would go unseen. Give both the same columns."
        )
        return Banner(Level.UNKNOWN, "The model's outputs could not be compared", text)
    text = (
        f"The deployment {result.unit}s differ from the reference no more than chance explains. With "
        f"{count(result.deployment.tested_patients, 'deployment patient')} tested, a small shift could still go "
        "unseen." + ("" if result.unit == "image" else " Only the tables were compared.")
    )
    return Banner(Level.NONE, "No shift detected", text)


def sections(result: ShiftResult) -> list[Section]:
    notes = points_to_note(result.notes)
    if result.verdict is Verdict.TOO_FEW:
        return [*notes, _method(result)]
    places, pictured = result.feature_map, result.unit == "image"
    examples = Beside(
        Gallery("Least like the reference", list(map(View, places.least_typical))),
        Gallery("Most like the reference", list(map(View, places.most_typical))),
    )
    return [
        causes_section(result.explanation, result.evidence)
        if result.shifted
        else Section("", newcomers(result.explanation)),
        *([Section("Deployment images", [examples])] if pictured else []),
        Section(
            "The evidence",
            [Beside(_map(result), _chance(result)) if pictured else _chance(result), *_figures(result)],
        ),
        *notes,
        *mix_section(result.explanation, result.unit),
        _method(result),
    ]


def _tested(side: Counts) -> str:
    tested = f"{side.tested_patients:,}"
    return tested if side.tested_patients == side.patients else f"{tested} of {side.patients:,}"


def _figures(result: ShiftResult) -> list[Block]:
    figures = [
        ("p-value", p_text(result.pvalue)),
        *([] if result.effect_size is None else [("Told apart", f"{result.effect_size:.0%}")]),
        ("Reference patients tested", _tested(result.reference)),
        ("Deployment patients tested", _tested(result.deployment)),
    ]
    meaning = (
        f"A p-value of {result.settings.alpha:g} or less counts as a shift, so with no real shift about "
        f"{share_text(result.settings.alpha)} of tests raise a false alarm."
    )
    if result.effect_size is not None:
        meaning += (
            " 'Told apart' is the size of the difference in the images alone: how often a classifier, shown one "
            "image from each set, picks the deployment one. 50% is guessing and 100% is always."
        )
        meaning += f" The test was {result.settings.effort}." if result.settings.method == "auto" else ""
    if counted := result.settings.attributes:
        meaning += f" These columns of the tables counted: {listing(map(spoken, counted), most=20)}."
    return [Figures(figures), Text(meaning, quiet=True)]


def _map(result: ShiftResult) -> Chart:
    sides = (
        ("Reference", result.feature_map.reference_points, REFERENCE),
        ("Deployment", result.feature_map.deployment_points, DEPLOYMENT),
    )
    return Chart(
        "Map of the images",
        Axis("Main way in which images differ", ticks=False),
        Axis("Second way", ticks=False),
        [
            Series(name, "dots", [p[0] for p in points], [p[1] for p in points], c)
            for name, points, c in sides
        ],
        caption="Each dot is an image, up to 600 a set, and similar images lie close together. A flat map "
        "can hide a difference that the test finds.",
    )


def _chance(result: ShiftResult) -> Chart:
    assert result.statistic is not None
    bins, shares = histograms(result.null_distribution, bins=30)
    return Chart(
        "The difference beside chance",
        Axis(result.statistic_name),
        Axis("Share of reshuffles", percent=True),
        [Series("By chance", "bars", bins, shares, GREY)],
        [Mark("Observed", "x", result.statistic, DEPLOYMENT)],
        caption=f"The bars show the difference after {len(result.null_distribution):,} random reshuffles of "
        "patients between the sets. The further right the line, the stronger the evidence.",
    )


def _method(result: ShiftResult) -> Section:
    settings, method = result.settings, METHODS[result.settings.method]
    rows = [
        ["Test", method.title],
        ["False-alarm rate (alpha)", f"{settings.alpha:g}"],
        ["Seed", str(settings.seed)],
        ["Preprocessing, for both sets", capitalised(listing(settings.steps) or "none")],
    ]
    if settings.method == "auto" and result.unit == "image":
        rows.insert(1, ["Effort", capitalised(str(settings.effort))])
    if method.trains:
        trained = "A head on cached features"
        if settings.network:
            trained = f"{NETWORKS[settings.network]}, end to end at {settings.pixels} pixels"
        rows.append(["Training", f"{trained}, {count(settings.epochs, 'epoch')}"])
    if result.statistic is not None:
        rows += [
            ["Permutations", f"{len(result.null_distribution):,}"],
            [result.statistic_name, f"{result.statistic:.4g}"],
        ]
        for name, side in (("Reference", result.reference), ("Deployment", result.deployment)):
            tested = f"{count(side.tested_images, result.unit)} of {count(side.tested_patients, 'patient')}"
            rows.append([f"{name} in the statistic", tested])
    summary = method.summary
    if result.unit != "image" and settings.method == "auto":
        summary = "The model's outputs and each column that counts are compared. One p-value covers all."
    by_patient = (
        f" The p-value comes from reshuffling whole patients, whose {result.unit}s are not independent."
    )
    blocks: list[Block] = [Text(summary + by_patient), Table([], rows)]
    if len(result.evidence) > 1:
        parts = [[part.name, p_text(part.pvalue)] for part in result.evidence]
        blocks.append(Table(["Part of the test", "p-value on its own, not corrected"], parts))
    return Section("Method", blocks, technical=True)


def rows(result: ShiftResult) -> list[Any]:
    return list(result.explanation.mix) or list(result.evidence)
