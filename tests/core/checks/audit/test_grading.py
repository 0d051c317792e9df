import pytest
from sklearn.metrics import cohen_kappa_score

from shiftwatch.core import InputError
from shiftwatch.core.checks.audit.check import AUDIT
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.audit_rounds import finish_round

FIRST, SECOND = [0] * 10 + [1] * 10, [0] * 7 + [1] * 12 + [-1]


def grade(grading, seat, answers):
    grading.take_seat(seat, f"Dr {seat}")
    grading.answer(seat, answers)


def test_two_graders_a_tie_break_and_their_agreement(grading):
    grade(grading, "first", dict(enumerate(FIRST)))
    with pytest.raises(InputError, match="first grader already"):
        grading.take_seat("second", "dr  First")
    with pytest.raises(InputError, match="Dr first has begun"):
        grading.take_seat("first", "Somebody else")
    grade(grading, "second", dict(enumerate(SECOND)))
    assert grading.waiting("tie-break", grading.sheets()) == [7, 8, 9, 19]
    grade(grading, "tie-break", {7: 0, 8: -1, 19: 1, 9: 0})
    grading.undo("tie-break", 9)
    with pytest.raises(InputError, match="tie-break grader has 1 case left"):
        finish_round(grading.audits, grading.audit)
    run = finish_round(grading.audits, grading.audit, anyway=True)
    result = AUDIT.result_of(run)
    assert result.ungraded == {"could not be graded": 1, "the graders differ, with no tie-break": 1}
    assert result.agreement.kappa == pytest.approx(cohen_kappa_score(FIRST[:19], SECOND[:19]))
    assert result.agreement.share.estimate == pytest.approx(16 / 19) and result.groups[0].graded == 18
    worst, best = result.extremes["sensitivity"]
    assert worst <= result.groups[0].values["sensitivity"].estimate <= best and worst < best
    assert finish_round(grading.audits, grading.audit).id == run.id
    with pytest.raises(InputError, match="is finished"):
        grading.answer("first", {0: 1})
    with pytest.raises(InputError, match="has a result, so it stays"):
        grading.audits.discard(grading.audit)


def test_the_draw_is_sealed_before_any_grade(grading, opened):
    assert '"seed":0' in opened.trail()[-1].value and not verify(opened).problems
    with pytest.raises(InputError, match="No case .* has a grade yet"):
        finish_round(grading.audits, grading.audit, anyway=True)
    path = grading.audits.folder(grading.audit) / "description.json"
    path.write_text(path.read_text().replace('"rows":[', '"rows":[1,'))
    assert "audit" in verify(opened).problems[0]
