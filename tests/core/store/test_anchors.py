import pytest

from shiftwatch.core import InputError
from shiftwatch.core.store.anchors import trail_anchor
from shiftwatch.core.store.verification import verify
from tests.core.store.helpers import some_run


@pytest.fixture
def line(opened):
    some_run(opened)
    return trail_anchor(opened)


@pytest.mark.parametrize(
    "pasted",
    [
        lambda line: line[-64:].upper(),
        lambda line: line,
        lambda line: f"Shiftwatch run a0123456789, 2025-03-01 10:00 UTC\n{line} Page 1 of 12",
        lambda line: f"{line[:-30]} Page 2 of 3\n{line[-30:-8]} {line[-8:]}.",
    ],
)
def test_a_code_matches_however_it_was_copied(opened, line, pasted):
    found = verify(opened, pasted(line))
    assert found.problems == [] and f"matches record {found.records}" in found.matched


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        (lambda line: line[:-1], "malformed.*has 63 characters"),
        (lambda line: line + "0", "has 65 characters"),
        (lambda line: line[:-1] + "o", "holds other characters"),
        (lambda line: line[:-1] + "01"[line[-1] == "0"], "mistyped"),
    ],
)
def test_a_slip_is_not_called_a_rewritten_trail(opened, line, pasted, message):
    with pytest.raises(InputError, match=message):
        verify(opened, pasted(line))


def test_another_trails_code_is_a_problem(opened, line):
    found = verify(opened, line[-64:][::-1])
    assert "rewritten" in found.problems[0] and not found.matched
