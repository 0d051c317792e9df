from dataclasses import replace

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.checks.audit.grading import Grading
from shiftwatch.core.checks.audit.stored import Audits
from shiftwatch.core.checks.audit.worklist import take_back
from shiftwatch.core.intake.opening import source_of_tables
from shiftwatch.core.store.actor import Actor

GRADES = ["Yes", "no", "Cannot grade", ""] * 5


def taken(grading, table, path, seat="first"):
    table.to_excel(path, index=False) if path.suffix == ".xlsx" else table.to_csv(path, index=False, sep=";")
    take_back(grading, seat, f"Grader {seat}", source_of_tables(grading.audits.home, [path]))
    return grading.sheets()[seat].answers


def test_it_names_the_cases_and_nothing_of_the_device(sheet):
    assert list(sheet) == ["Code", "Case", "Patient", "Date", "Grade", "Question", "Possible grades"]
    assert sheet.Case.str.startswith("secret").all() and sheet.Grade.isna().all()


def test_it_comes_back_however_it_was_sorted_typed_or_exported(grading, sheet, tmp_path):
    clean = taken(grading, sheet.assign(Grade=GRADES), tmp_path / "a.csv")
    assert clean == {place: (0, 1, -1)[place % 4] for place in range(20) if place % 4 < 3}
    typed = sheet.assign(Grade=[" Y", "0", "ungradable", "n/a"] * 5).sort_values("Case")
    from_the_pacs = typed[["Case", "Grade"]].rename(columns={"Case": "Accession"})
    assert taken(grading, from_the_pacs, tmp_path / "b.xlsx", "second") == clean


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda t: t.assign(Grade=["maybe", *GRADES[1:]]),
            "row 2 has 'maybe' as its grade. Write Yes, No or Cannot",
        ),
        (lambda t: t.assign(Grade=["yes?", "x", *GRADES[2:]]), "row 2, like 3, has 'yes\\?'"),
        (lambda t: t.assign(Code="b" + t.Code), "names no case of this round"),
        (lambda t: t.assign(Code=t.Code[::-1].to_numpy()), "only some columns were sorted"),
        (lambda t: t.iloc[[0, 0]].assign(Grade=["yes", "no"]), "give one case different grades"),
        (lambda t: t.assign(Grade=""), "is empty"),
        (lambda t: t.drop(columns="Grade"), "has no column 'Grade'"),
    ],
)
def test_a_spoiled_one_is_refused_whole(grading, sheet, tmp_path, spoil, message):
    with pytest.raises(InputError, match=message):
        taken(grading, spoil(sheet.assign(Grade=GRADES)), tmp_path / "a.csv")
    assert not grading.sheets()["first"].answers


def test_grades_that_another_person_hands_in_name_both(grading, sheet, tmp_path):
    audits = Audits(replace(grading.audits.workspace, actor=Actor("ann@example.org", is_person=True)))
    taken(Grading(audits, grading.audit), sheet.assign(Grade=GRADES), tmp_path / "a.csv")
    assert (
        grading.sheets()["first"].credit("first")
        == "Grader first (first grader, handed in by ann@example.org)"
    )
