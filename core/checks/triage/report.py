"""What a triage says."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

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
    side_by_side,
)
from ...render.charts import AMBER, DEPLOYMENT, GREY, RED, Axis, Chart, Mark, Series, bars_of_both
from ...render.phrases import share_text
from ...verdicts import Level
from ...wording import capitalised, count, listing
from .result import DISCARD, REASONS, REVIEW, RULES, TRUST, Distribution, TriageResult

_DENSITY_BANDS = ((-1, "#1D4FD7", "Likely"), (-3, "#4C9BE0", "Possible"), (-8, "#9ECAE1", "Unlikely"))


def banner(result: TriageResult) -> Banner:
    counts, total = result.counts, sum(result.counts.values())
    flagged = (total - counts[TRUST]) / total
    headline = f"{count(counts[REVIEW], 'image')} for review, {counts[DISCARD]:,} to discard"
    text = (
        f"That is {flagged:.0%} of {count(total, 'image')}. If nothing had changed, about "
        f"{share_text(result.policy.review_share)} would be flagged. A trusted image is like the reference; the "
        "model can still be wrong about it."
    )
    # Some normal images always go to review, so a queue alone is no sign of a change.
    unusual = counts[DISCARD] or flagged > 2 * result.policy.review_share
    return Banner(Level.CHANGE if unusual else None if flagged else Level.NONE, headline, text)


def sections(result: TriageResult) -> list[Section]:
    total = sum(result.counts.values())
    figures = [(route.capitalize(), f"{n:,} ({n / total:.0%})") for route, n in result.counts.items()]
    galleries = []
    for route, title in ((REVIEW, "Most in need of review"), (DISCARD, "To discard")):
        if views := [
            View(item.picture, REASONS[item.reason]) for item in result.queue if item.route == route
        ]:
            galleries.append(Gallery(title, views[:3]))
    paper = result.policy.rule == "paper"
    unusual = "Detector's mutual information (log)" if paper else "How unusual"
    unlike = "Classifier's mutual information (log)" if paper else "How unlike in kind"
    scores = Beside(
        _scores("Which images go to review", unusual, result.review_scores, "Review", AMBER),
        _scores("Which are discarded", unlike, result.discard_scores, "Discard", RED),
    )
    reasons = Counter(REASONS[item.reason] for item in result.queue).most_common()
    why = [Table(["Reason", "Images"], [[reason, f"{n:,}"] for reason, n in reasons])] if reasons else []
    return [
        Section("", [Figures(figures), *side_by_side(galleries)]),
        Section("Scores and thresholds", [scores, *side_by_side([*_referral(result), *why])]),
        *points_to_note(result.notes),
        _method(result),
    ]


def _scores(title: str, axis: str, scores: Distribution, route: str, colour: str) -> Chart:
    bars = bars_of_both(scores.bins, scores.reference, scores.deployment)
    threshold = Mark(f"{route} from here", "x", scores.threshold, colour)
    return Chart(title, Axis(axis), Axis("Share of images", percent=True), bars, [threshold])


def _referral(result: TriageResult) -> list[Block]:
    if not result.referral:
        return []
    shares, errors = zip(*result.referral, strict=True)
    axes = (
        Axis("Share sent to a person, most unusual first", percent=True),
        Axis("Errors among the rest", percent=True, limits=(0, 1.15 * max(*errors, 0.01))),
    )
    series = [Series("By triage", "line", shares, errors, DEPLOYMENT)]
    caption = (
        f"Errors of {result.referral_of}, on the images that have a label. Triage helps where its line falls "
        "below the dashed one."
    )
    return [Chart("Does review catch errors?", *axes, series, [Mark("At random", "y", errors[0])], caption)]


def _method(result: TriageResult) -> Section:
    settings = result.settings
    networks = (
        f"{NETWORKS[settings.network]}, end to end at {settings.resolution} pixels"
        if settings.network
        else "Heads on cached features"
    )
    text = (
        "Two Dirichlet prior networks score each image by mutual information (Nandy, Hsu and Lee 2021): above the "
        "classifier's threshold it is discarded, and above the detector's it goes to review."
        if result.policy.rule == "paper"
        else "An image goes to review if it lies far from the reference in features or in plain properties, or if a "
        "Dirichlet detector that was shown another source recognises it. It is discarded only if no reference image, "
        "even as another device would take it, shows the same kind of subject."
    )
    rows = [
        ["Rule", RULES[result.policy.rule]],
        ["Normal images that may be flagged", share_text(result.policy.review_share)],
        ["Dirichlet networks", networks],
        ["Seed", str(settings.seed)],
        ["Preprocessing", capitalised(listing(settings.steps) or "none")],
    ]
    calibration = " Thresholds are set on reference patients that the scores were not fitted on."
    return Section("Method", [Text(text + calibration), Table([], rows)], technical=True)


def rows(result: TriageResult) -> Iterator[dict[str, object]]:
    columns = result.routes | {"reason": [REASONS[reason] for reason in result.routes["reason"]]}
    return (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def density(logits: list[float], classes: list[str]) -> Chart:
    """The classifier's Dirichlet distribution. Past three classes the least likely are merged, which is exact."""
    order = np.argsort(logits)[::-1]
    z, names = np.array(logits)[order], [classes[index] for index in order]
    alpha = np.exp(np.clip([*z[:2], *([np.logaddexp.reduce(z[2:])] if len(z) > 2 else [])], -30, 30))
    title, whose = _resemblance(alpha, names), " This is triage's own reading, and not the device's answer."
    if len(alpha) == 2:
        chance = np.linspace(0.005, 0.995, 100)
        height = (alpha[0] - 1) * np.log(chance) + (alpha[1] - 1) * np.log1p(-chance)
        curve = Series("Density", "line", chance.tolist(), np.exp(height - height.max()).tolist(), DEPLOYMENT)
        axes = Axis(f"Chance of {names[0]}", percent=True), Axis("How plausible", ticks=False)
        caption = (
            "A peak at one end means a typical image of that class, and one in the middle a borderline image. A curve "
            "that rises at both ends means an image unlike those of the reference."
        )
        return Chart(title, *axes, [curve], caption=caption + whose)
    grid = np.array([(a, b, 44 - a - b) for a in range(45) for b in range(45 - a)]) + 0.1
    grid /= grid.sum(axis=1, keepdims=True)
    height, corners = np.log(grid) @ (alpha - 1), np.array([(0.5, 0.87), (0, 0), (1, 0)])
    band = np.digitize(height - height.max(), [limit for limit, _, _ in _DENSITY_BANDS])
    x, y = (grid @ corners).T
    series = [
        Series(name, "dots", x[band == number].tolist(), y[band == number].tolist(), colour)
        for number, (_, colour, name) in enumerate(_DENSITY_BANDS)
    ]
    series.append(Series("", "line", [0.5, 0, 1, 0.5], [0.87, 0, 0, 0.87], GREY))
    names = [*names[:2], names[2] if len(names) == 3 else "Others"]
    series += [
        Series(name, "label", [x], [y + (0.07 if y else -0.08)])
        for name, (x, y) in zip(names, corners.tolist(), strict=True)
    ]
    axes = Axis(ticks=False, limits=(-0.3, 1.3)), Axis(ticks=False, limits=(-0.15, 1))
    caption = (
        "Each corner is a class of the reference. Dark dots in one corner mean a typical image of that class, and "
        "between two corners a borderline image. Dots that flee to the edges and corners mean an unfamiliar image."
    )
    return Chart(title, *axes, series, caption=caption + whose)


def _resemblance(alpha: np.ndarray, names: list[str]) -> str:
    """With every parameter under 1, a Dirichlet distribution has no peak but at the corners."""
    if alpha.max() < 1:
        return "This image resembles none of the reference's classes"
    if alpha[0] >= 2 * alpha[1]:
        return f"This image most resembles the reference's class '{names[0]}'"
    return f"This image lies between the classes '{names[0]}' and '{names[1]}'"
