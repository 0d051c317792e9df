"""The planner's prediction from half of the chest set's patients, against what the other half gives."""

from benchmarks.common import publish, real
from benchmarks.triage import halves
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.sample_size.result import PlannedShift, SampleSizeOptions
from shiftwatch.core.checks.sample_size.run import plan_sizes
from shiftwatch.core.checks.shift.settings import Settings

REPEATS, SIZES = 150, (15, 30, 60)
SHIFTS = [
    PlannedShift({"sex": ["F"]}, shares=[0.8]),
    PlannedShift({"view": ["AP"]}, shares=[0.55]),
    PlannedShift(corruption=Corruption("noise", (3,)), shares=[0.1]),
]


def matched_halves(images):
    """Halves with the same mix of sex and view, in which 'to a share' is the same shift."""
    kinds = (
        images.table.assign(ap=images.table["view"] == "AP")
        .groupby("patient")
        .agg({"sex": "first", "ap": "mean"})
    )
    order = kinds.sample(frac=1, random_state=0).sort_values(["sex", "ap"], kind="stable").index
    first = images.table["patient"].isin(order[::2])
    return images.select(first), images.select(~first)


def gaps(title, parts, shifts):
    rows = []
    for shift in shifts:
        predicted, found = (
            plan_sizes(half, SampleSizeOptions(shift, [Settings(seed=seed)], SIZES, repeats=REPEATS)).curves[
                0
            ]
            for seed, half in enumerate(parts)
        )
        for first, second in zip(predicted.by_test_size, found.by_test_size, strict=False):
            rates = {"Predicted": f"{first.rate:.0%}", "Other half": f"{second.rate:.0%}"}
            gap = {"Gap, in points": f"{100 * abs(first.rate - second.rate):.0f}"}
            rows.append({title: found.shift, "Patients": first.patients} | rates | gap)
    return rows


if __name__ == "__main__":
    chest = real("nih-chest")
    publish(
        "planner",
        gaps("Random halves", halves(chest, 0), SHIFTS),
        gaps("Matched halves", matched_halves(chest), SHIFTS[:2]),
    )
