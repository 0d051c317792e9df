"""What changed, as ranked sentences with a picture each."""

from ..impact.sentences import mix_title, mix_value
from ..shift.result import Cause, Explanation
from ..views import View
from ..wording import capitalised, listing, spoken
from .blocks import Beside, Block, Gallery, Lead, Section, Table, Text
from .charts import DEPLOYMENT, REFERENCE, Axis, Chart, Series


def causes_section(explanation: Explanation) -> Section:
    blocks: list[Block] = []
    for rank, cause in enumerate(explanation.causes, 1):
        examples = Gallery("Examples from the deployment set", [View(picture) for picture in cause.examples])
        blocks += [Lead(f"{rank}. {cause.sentence}"), Beside(_chart(cause), examples)]
    if not blocks:
        blocks.append(
            Text(
                "No single property, attribute or group of images accounts for the shift. Start with the "
                "least typical images."
            )
        )
    return Section("What changed", [*blocks, *_expectation(explanation)])


def _chart(cause: Cause) -> Chart:
    if cause.bins:
        series = [
            Series("Reference", "bars", cause.bins, cause.reference, REFERENCE),
            Series("Deployment", "bars", cause.bins, cause.deployment, DEPLOYMENT),
        ]
        return Chart(
            "", Axis(capitalised(cause.measure)), Axis("Share of images", percent=True), series, low=True
        )
    low, high = ([end] for end in cause.interval) if cause.interval else ([], [])
    series = [
        Series("Reference", "points", cause.reference, [0], REFERENCE),
        Series("Deployment", "points", cause.deployment, [1], DEPLOYMENT, low, high),
    ]
    share = cause.measure == "share"
    x = Axis(
        "Share" if share else f"Average {spoken(cause.measure)}",
        percent=share,
        limits=(-0.02, 1) if share else None,
    )
    return Chart("", x, Axis(names=["Reference", "Deployment"]), series)


def _expectation(explanation: Explanation) -> list[Block]:
    blocks: list[Block] = []
    if found := explanation.expectation:
        column = spoken(found.column)
        blocks.append(
            Lead(
                f"With this mix of {column}, expect an accuracy of about {found.expected:.0%} (95% interval "
                f"{found.low:.0%} to {found.high:.0%}), against {found.reference:.0%} in the reference."
            )
        )
        blocks.append(
            Text(
                f"This assumes that only the mix of {column} changed, and that the model does as well as "
                "before within each group."
            )
        )
    if any(cause.kind != "attribute" for cause in explanation.causes) and any(
        cause.kind == "attribute" for cause in explanation.causes
    ):
        blocks.append(
            Text(
                "The images themselves have changed too, which can distort every estimate made from them.",
                quiet=True,
            )
        )
    return blocks


def mix_section(explanation: Explanation) -> list[Section]:
    rows = [
        [
            mix_title(mix),
            mix_value(mix, mix.reference),
            f"{mix_value(mix, mix.deployment)} ({mix_value(mix, mix.low)} to {mix_value(mix, mix.high)})",
            "Counted" if mix.basis == "counted" else "Estimated from the images",
        ]
        for mix in explanation.mix
        if mix.basis != "hidden"
    ]
    blocks: list[Block] = (
        [Table(["", "Reference", "Deployment (95% interval)", "Basis"], rows)] if rows else []
    )
    shown = {mix.column for mix in explanation.mix if mix.basis != "hidden"}
    if hidden := [
        spoken(column) for column in dict.fromkeys(m.column for m in explanation.mix) if column not in shown
    ]:
        blocks.append(
            Text(
                f"The images do not reveal {listing(hidden, most=12)}, and the deployment table does not "
                "give it, so a change there would go unseen."
            )
        )
    return [Section("The mix of attributes", blocks, technical=True)] if blocks else []
