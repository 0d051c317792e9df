"""What changed, as ranked sentences with a picture each."""

from collections.abc import Sequence
from dataclasses import replace

from ....cases.views import View
from ....render.blocks import Beside, Block, Bullets, Gallery, Lead, Section, Table, Text
from ....render.charts import DEPLOYMENT, REFERENCE, Axis, Chart, Series, bars_of_both
from ....wording import capitalised, listing, spoken
from ..result import Cause, Evidence, Explanation
from .sentences import about_mix, mix_title, mix_value

_UNKNOWN = {
    "withheld": "The images themselves have changed, so an estimate from them would mislead.",
    "hidden": "The images do not reveal that either, so a change there would go unseen.",
}
_MEASURES = {
    "score": "The model's output",
    "brightness": "Brightness, from 0 to 255",
    "contrast": "Contrast, in grey levels",
    "noise": "Noise, in grey levels",
    "redness": "Red over green",
    "blueness": "Blue over green",
    "sharpness": "Sharpness (higher is sharper)",
    "size": "Average side in pixels",
}


def causes_section(explanation: Explanation, evidence: Sequence[Evidence] = ()) -> Section:
    blocks: list[Block] = []
    typical = [View(explanation.typical, "Typical reference")] if explanation.typical else []
    for rank, cause in enumerate(explanation.causes, 1):
        examples = Gallery("", [*typical, *(View(picture, "Deployment") for picture in cause.examples)])
        where = [Text(cause.where)] if cause.where else []
        blocks += [
            Lead(f"{rank}. {cause.sentence}"),
            *where,
            Beside(_chart(cause), examples) if cause.examples else _chart(cause),
        ]
    if not blocks:
        start = " Start with the least typical images." if typical else ""
        if len(evidence) > 1:
            start = f" The clearest part of the test was '{min(evidence, key=lambda part: part.pvalue).name}'.{start}"
        blocks.append(Text(f"No single property, attribute or group accounts for the shift.{start}"))
    elif [cause.kind for cause in explanation.causes] == ["outputs"] and not explanation.newcomers:
        unmoved = "the images or in the recorded attributes" if typical else "the recorded attributes"
        blocks.append(
            Text(
                f"Only the model's outputs moved: no change was found in {unmoved}. Check its version and its "
                "settings"
                + (
                    ", and the files that it is sent."
                    if typical
                    else ". Images may have changed too; none were given."
                )
            )
        )
    said = [cause.sentence for cause in explanation.causes]
    unsaid = replace(
        explanation, newcomers=[mix for mix in explanation.newcomers if about_mix(mix, []) not in said]
    )
    causes, new = [*blocks, *_expectation(explanation)], newcomers(unsaid)
    # A new device that took most of the images is the plainest answer there is.
    leads = any((mix.deployment or 0) > 0.5 for mix in unsaid.newcomers)
    return Section("What changed", [*new, *causes] if leads else [*causes, *new])


def newcomers(explanation: Explanation) -> list[Block]:
    if not explanation.newcomers:
        return []
    return [
        Lead("The deployment table has groups that are new, or were rare in the reference:"),
        Bullets([about_mix(mix, []) for mix in explanation.newcomers]),
    ]


def _chart(cause: Cause) -> Chart:
    if cause.bins:
        bars = bars_of_both(cause.bins, cause.reference, cause.deployment)
        return Chart(
            "",
            Axis(_MEASURES[cause.measure]),
            Axis(f"Share of {cause.counts if cause.kind == 'outputs' else 'images'}", percent=True),
            bars,
            low=True,
        )
    low, high = ([end] for end in cause.interval) if cause.interval else ([], [])
    series = [
        Series("", "points", cause.reference, [0], REFERENCE),
        Series("", "points", cause.deployment, [1], DEPLOYMENT, low=low, high=high),
    ]
    share = cause.measure == "share"
    x = Axis(
        f"Share of {cause.counts}" if share else f"Average {spoken(cause.measure)} over {cause.counts}",
        percent=share,
        limits=(-0.03, 1.05) if share else None,
    )
    return Chart("", x, Axis(names=["Reference", "Deployment"]), series)


def _expectation(explanation: Explanation) -> list[Block]:
    blocks: list[Block] = []
    if found := explanation.expectation:
        column = spoken(found.column)
        operating = "" if found.threshold is None else f" at a threshold of {found.threshold:g}"
        expected = (
            f"With this mix of {column}, expect an accuracy{operating} of about {found.expected:.0%} of images "
            f"(95% interval {found.low:.0%} to {found.high:.0%}), against {found.reference:.0%} in the reference."
        )
        assumed = (
            f"This assumes that only the mix of {column} changed, and that the model does as well as "
            "before within each group."
        )
        blocks += [Lead(expected), Text(assumed)]
    estimated = {mix.column for mix in explanation.mix if mix.basis == "estimated"}
    kinds = {cause.kind == "attribute" for cause in explanation.causes}
    if len(kinds) > 1 and any(cause.subject in estimated for cause in explanation.causes):
        caveat = "The images themselves have changed too, which can distort every estimate made from them."
        blocks.append(Text(caveat, quiet=True))
    return blocks


def mix_section(explanation: Explanation, unit: str = "image") -> list[Section]:
    rows = [
        [
            mix_title(mix),
            capitalised(mix.counts),
            mix_value(mix, mix.reference),
            f"{mix_value(mix, mix.deployment)} ({mix_value(mix, mix.low)} to {mix_value(mix, mix.high)})",
            "Counted" if mix.basis == "counted" else "Estimated from the images",
        ]
        for mix in explanation.mix
        if mix.deployment is not None
    ]
    table = Table(["", "Counting", "Reference", "Deployment (95% interval)", "Basis"], rows)
    blocks: list[Block] = [table, Text("Empty cells of a column are left out.", quiet=True)] if rows else []
    shown = {mix.column for mix in explanation.mix if mix.deployment is not None}
    for basis, why in _UNKNOWN.items():
        columns = dict.fromkeys(
            m.column for m in explanation.mix if m.basis == basis and m.column not in shown
        )
        if columns:
            shown |= set(columns)
            blocks.append(
                Text(
                    f"For all or many of its {unit}s, the deployment table does not give "
                    f"{listing(map(spoken, columns), most=12)}." + (f" {why}" if unit == "image" else "")
                )
            )
    return [Section("The mix of attributes", blocks, technical=True)] if blocks else []
