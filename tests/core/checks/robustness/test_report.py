import pytest

from shiftwatch.core.checks.robustness.report import banner
from shiftwatch.core.checks.robustness.result import WHOLE, Cell, Panel, RobustnessResult
from shiftwatch.core.verdicts import Level


@pytest.mark.parametrize(
    ("whole", "classes", "level", "headline"),
    [
        (0.5, [0.03, 0.5, 0.5, 0.5], Level.NONE, "No shift detected"),
        (0.5, [0.03, 0.5, 0.001, 0.5], Level.CHANGE, "A shift shows in 1 of 4 classes"),
        (0.001, [0.5, 0.5], Level.CHANGE, "A shift shows in the whole set, but in no single class"),
        (0.001, [0.02, 0.5], Level.CHANGE, "A shift shows in 1 of 2 classes"),
        (0.03, [], Level.CHANGE, "The sets differ"),
        (None, [None, None], Level.UNKNOWN, "Too few patients to tell"),
    ],
)
def test_the_verdict_on_a_deployment_set(whole, classes, level, headline):
    rows = {WHOLE: whole} | {f"class {n}": p for n, p in enumerate(classes)}
    cells = [Cell(row, "field", (20, 20), 0.9, 0.01, p) for row, p in rows.items()]
    found = banner(RobustnessResult("deployment", "pixels", True, 0, [Panel("", cells)]))
    assert (found.level, found.headline) == (level, headline)
