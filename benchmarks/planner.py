"""The planner's prediction from half of the chest set's patients, against what the other half gives."""

from benchmarks.common import publish, real
from benchmarks.triage import halves
from shiftwatch.core.images.corruptions import Corruption
from shiftwatch.core.shift.result import Settings
from shiftwatch.core.workflows.planning import PlannedShift, plan_sizes

REPEATS, SIZES = 150, (15, 30, 60)
SHIFTS = [
    PlannedShift({"sex": ["F"]}, shares=[0.8]),
    PlannedShift({"view": ["AP"]}, shares=[0.55]),
    PlannedShift(corruption=Corruption("noise", (3,)), shares=[0.1]),
]

if __name__ == "__main__":
    rows = []
    for shift in SHIFTS:
        predicted, found = (
            plan_sizes(half, shift, [Settings(seed=seed)], sizes=SIZES, repeats=REPEATS).curves[0]
            for seed, half in enumerate(halves(real("nih-chest"), 0))
        )
        for first, second in zip(predicted.by_test_size, found.by_test_size, strict=False):
            rates = {"Predicted": f"{first.rate:.0%}", "Other half": f"{second.rate:.0%}"}
            rows.append(
                {
                    "Shift": found.shift,
                    "Patients": first.patients,
                    **rates,
                    "Gap, in points": f"{100 * abs(first.rate - second.rate):.0f}",
                }
            )
    publish("planner", rows)
