"""A round's cases as a table, for graders who read them in the PACS. It holds nothing that the device said."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from ...cases.label_words import UNKNOWN
from ...errors import InputError
from ...intake.source import Source
from ...intake.tables.joining import plain_key
from ...render.csv_export import to_csv
from ...store.accessions import with_accessions
from ...store.case_names import names_of_cases
from ...store.exports import exported
from ...wording import class_key, column_name, count, listing
from .grading import Grading

_CODE, _GRADE = "Code", "Grade"


@dataclass(frozen=True)
class Returned:
    answers: Counter[str]
    changed: int
    waiting: int

    def __str__(self) -> str:
        changed = f", of which {self.changed:,} replace a different one" if self.changed else ""
        each = listing((f"{title}: {number:,}" for title, number in sorted(self.answers.items())), most=10)
        return f"Took {count(self.answers.total(), 'grade')} ({each}){changed}. Still to grade: {self.waiting:,}."


def _pictures(grading: Grading) -> pd.Series:
    return grading.audits.frame(grading.audit).table["picture"].iloc[grading.audit.rounds[-1].rows]


def _cases(grading: Grading) -> pd.DataFrame:
    audit = grading.audit
    names = names_of_cases(grading.audits.workspace, audit.audited_sets, _pictures(grading))
    first = len(audit.rows) - grading.size + 1
    codes = [f"{audit.id[:5]}-n{first + place:04}" for place in range(grading.size)]
    return pd.concat([pd.Series(codes, name=_CODE), names.rename(columns=str.capitalize)], axis=1)


def worklist(grading: Grading, seat: str) -> bytes:
    """The cases that this grader has still to grade, as CSV."""
    question = grading.audit.question
    cases = with_accessions(
        grading.audits.workspace, _cases(grading), grading.audit.audited_sets, _pictures(grading)
    )
    cases = cases.rename(columns=str.capitalize).iloc[grading.waiting(seat, grading.sheets())]
    asked = {_GRADE: "", "Question": question.text, "Possible grades": " / ".join(question.titles.values())}
    what = f"the {seat} grader's worklist of the audit {grading.audit.id}"
    return exported(grading.audits.workspace, what, lambda: to_csv(cases.assign(**asked)))


def take_back(grading: Grading, seat: str, grader: str, table: Source) -> Returned:
    """All of its grades, or none. A blank one is left to grade."""
    assert table.cells is not None
    cells, name, question = table.cells, table.table_name, grading.audit.question
    headers = {column_name(header): header for header in cells}
    if not (header := headers.get("grade") or headers.get("label")):
        raise InputError(f"{name} has no column '{_GRADE}'. Put the grades into that column of the worklist.")
    blank = cells[header].map(lambda text: not text.strip() or class_key(text) in UNKNOWN)
    if (rows := cells[~blank]).empty:
        raise InputError(
            f"The column '{header}' of {name} is empty. Fill in the grades, save, and try again."
        )
    places, answers = _places(grading, rows, name), rows[header].map(question.answer_written)
    if (unclear := answers.isna()).any():
        raise InputError(
            f"In {name}, {_first_row(rows, unclear)} has '{rows[header][unclear].iloc[0]}' "
            f"as its grade. Write {listing(question.titles.values(), most=10, last='or')}, or leave it blank."
        )
    if (torn := answers.groupby(places).transform("nunique") > 1).any():
        raise InputError(
            f"In {name}, rows {listing(rows.index[torn])} give one case different grades. Keep one."
        )
    sheets = grading.sheets()
    if (foreign := ~places.isin(grading.places(seat, sheets))).any():
        raise InputError(
            f"In {name}, {_first_row(rows, foreign)} needs no tie-break. Use the tie-break's own worklist."
        )
    given, earlier = dict(zip(map(int, places), map(int, answers), strict=True)), sheets[seat].answers
    grading.take_seat(seat, grader)
    grading.answer(seat, given)
    changed = sum(earlier.get(place, answer) != answer for place, answer in given.items())
    titles = Counter(question.titles[answer] for answer in given.values())
    return Returned(titles, changed, len(grading.waiting(seat, grading.sheets())))


def _first_row(rows: pd.DataFrame, faulty: pd.Series) -> str:
    first, *others = rows.index[faulty]
    return f"row {first}" + (f", like {listing(others)}," if others else "")


def _places(grading: Grading, rows: pd.DataFrame, name: str) -> pd.Series:
    """By the worklist's code or, in a table from the PACS, by whichever column has the cases' own names."""
    cases = _cases(grading)

    def best_match(known: pd.Series) -> pd.Series:
        known = plain_key(known.dropna().astype("str"))
        places = pd.Series(known.index, index=known)[~known.duplicated(keep=False).to_numpy()]
        tried = (plain_key(rows[header].str.lstrip("'")).map(places) for header in rows)
        return max(tried, key=lambda found: found.count())

    by_code, by_name = best_match(cases[_CODE]), best_match(cases["Case"])
    if not any(column_name(header) == _CODE.lower() for header in rows):
        by_code = by_name
    if (unknown := by_code.isna()).any():
        raise InputError(
            f"In {name}, {_first_row(rows, unknown)} names no case of this round of '{grading.audit.name}'. "
            "Remove the rows of an earlier round or of another audit, and leave the codes as they were."
        )
    if by_name.count() > len(rows) / 2 and (mixed := by_name.notna() & (by_name != by_code)).any():
        raise InputError(
            f"In {name}, {_first_row(rows, mixed)} has the code of one case and the name of another. Perhaps "
            "only some columns were sorted. Download the worklist again."
        )
    return by_code
