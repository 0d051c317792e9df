"""Graders' answers. Until the round is finished they are a draft beside the sealed draw, saved at each answer."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...errors import DamagedError, InputError
from ...files import write_whole
from ...store.actor import Right
from ...store.trail import Event
from ...wording import count, group_key
from .question import CANNOT_GRADE, Question
from .stored import FIRST, SEATS, SECOND, TIE_BREAK, Audits, Sheet, StoredAudit

CANNOT, UNSETTLED, NOT_DONE = (
    "could not be graded",
    "the graders differ, with no tie-break",
    "not graded in time",
)
Sheets = Mapping[str, Sheet]


class _Graded(Event[None]):
    """Never recorded. It names the right that grading takes."""

    kind, right = "grade", Right.GRADE


class Grade(NamedTuple):
    answer: int | None
    why_none: str = ""


def is_disputed(question: Question, sheets: Sheets, place: int) -> bool:
    """Two grades on the same side of the cut agree."""
    first, second = (sheets.get(seat, Sheet()).answers.get(place) for seat in (FIRST, SECOND))
    return None not in (first, second) and question.truth(first) != question.truth(second)


def final_grade(question: Question, sheets: Sheets, place: int) -> Grade:
    """A case that only one of two graders has seen takes that one's answer."""
    disputed = is_disputed(question, sheets, place)
    given = (
        sheets.get(seat, Sheet()).answers.get(place)
        for seat in ([TIE_BREAK] if disputed else [FIRST, SECOND])
    )
    answer = next((each for each in given if each is not None), None)
    if answer is None:
        return Grade(None, UNSETTLED if disputed else NOT_DONE)
    return Grade(None, CANNOT) if answer == CANNOT_GRADE else Grade(answer)


def final_grades(audit: StoredAudit) -> list[Grade]:
    """Of its finished rounds, in the order of their rows."""
    return [
        final_grade(audit.question, each.sheets, place)
        for each in audit.rounds
        if each.sheets is not None
        for place in range(len(each.rows))
    ]


class Grading:
    """The open round of one audit."""

    def __init__(self, audits: Audits, audit: StoredAudit) -> None:
        self.audits, self.audit, self.size = audits, audit, len(audit.rounds[-1].rows)

    @property
    def draft(self) -> Path:
        return self.audits.folder(self.audit) / f"draft-{len(self.audit.rounds)}.json"

    def sheets(self) -> dict[str, Sheet]:
        try:
            found = msgspec.json.decode(self.draft.read_bytes(), type=dict[str, Sheet])
        except FileNotFoundError:
            found = {}
        except ValueError as error:
            raise DamagedError(
                f"The grades in {self.draft} are damaged. Restore it from a backup, or delete it and grade again."
            ) from error
        return {seat: found.get(seat, Sheet()) for seat in self.audit.seats}

    def places(self, seat: str, sheets: Sheets) -> list[int]:
        """Of the cases that this seat has to grade."""
        if seat not in self.audit.seats:
            raise InputError(f"'{self.audit.name}' was drawn for one grader, so it has no '{seat}' grader.")
        every = range(self.size)
        return [p for p in every if seat != TIE_BREAK or is_disputed(self.audit.question, sheets, p)]

    def waiting(self, seat: str, sheets: Sheets) -> list[int]:
        return [place for place in self.places(seat, sheets) if place not in sheets[seat].answers]

    def still_open(self) -> str:
        """What finishing now would give up, if anything."""
        sheets = self.sheets()
        left = {seat: len(self.waiting(seat, sheets)) for seat in sheets}
        names = {seat: f"{seat} grader" if len(sheets) > 1 else "grader" for seat in sheets}
        return " ".join(f"The {names[seat]} has {count(n, 'case')} left." for seat, n in left.items() if n)

    def take_seat(self, seat: str, grader: str) -> None:
        """A seat with grades stays its grader's, and nobody takes two."""
        grader = " ".join(grader.split())[:100]

        def named(sheet: Sheet, sheets: Sheets) -> Sheet:
            if not grader:
                raise InputError("The record needs the grader's name. Type it.")
            if other := [s for s in sheets if s != seat and group_key(sheets[s].grader) == group_key(grader)]:
                raise InputError(
                    f"{grader} is the {SEATS[other[0]].lower()} already. Another person must grade here."
                )
            if sheet.answers and group_key(sheet.grader) != group_key(grader):
                raise InputError(f"{sheet.grader} has begun as the {SEATS[seat].lower()}, and must go on.")
            return replace(sheet, grader=sheet.grader if sheet.answers else grader)

        self._change(seat, named)

    def answer(self, seat: str, answers: Mapping[int, int]) -> None:
        def answered(sheet: Sheet, sheets: Sheets) -> Sheet:
            if not sheet.grader or not {*answers} <= {*self.places(seat, sheets)}:
                raise InputError("This case is no longer yours to grade. Reload the page.")
            kept = {place: each for place, each in sheet.answers.items() if place not in answers}
            actor, others = self.audits.workspace.actor, sheet.handed_in_by
            if actor.is_person and not actor.is_called(sheet.grader) and actor.name not in others:
                others += (actor.name,)
            return replace(sheet, answers=kept | dict(answers), handed_in_by=others)

        self._change(seat, answered)

    def undo(self, seat: str, place: int) -> None:
        self._change(
            seat,
            lambda sheet, _: replace(sheet, answers={p: a for p, a in sheet.answers.items() if p != place}),
        )

    def _change(self, seat: str, change: Callable[[Sheet, Sheets], Sheet]) -> None:
        self.audits.workspace.require(_Graded)
        with self.audits.lock:
            if self.audits.find(self.audit.id).rounds[len(self.audit.rounds) - 1].sheets is not None:
                raise InputError(
                    f"This round of '{self.audit.name}' is finished, so its grades cannot change."
                )
            sheets = self.sheets()
            self.places(seat, sheets)
            write_whole(self.draft, msgspec.json.encode(sheets | {seat: change(sheets[seat], sheets)}))
