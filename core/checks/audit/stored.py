"""Audits in the workspace. The draw is sealed before any grade exists, and a round's grades when it is finished.

An audit knows cases only by their hashes, so nothing in its folder names a patient.
"""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

import pandas as pd

from ...errors import InputError
from ...files import new_id, now, write_whole
from ...home import Scratch
from ...store.audits import AuditFolders, audited_by
from ...store.case_names import sets_at_hand
from ...store.run import Request
from ...store.sets import Sets
from ...store.stored_set import withdrawn_imports
from ...wording import count, listing
from ..subgroups.result import check_claims, claims_for
from .frame import Frame
from .question import Question
from .result import ROUND_ALPHAS, AuditOptions

FIRST, SECOND, TIE_BREAK = "first", "second", "tie-break"
SEATS = {FIRST: "First grader", SECOND: "Second grader", TIE_BREAK: "Tie-break"}
_TABLES = ("table", "reference")


@dataclass(frozen=True)
class Sheet:
    """One grader's work in one round."""

    grader: str = ""
    answers: dict[int, int] = field(default_factory=dict)
    """By the case's place in the round, the latest last."""
    handed_in_by: tuple[str, ...] = ()
    """Other people who were signed in as they gave answers under the grader's name."""

    def credit(self, seat: str) -> str:
        others = f", handed in by {listing(self.handed_in_by)}" if self.handed_in_by else ""
        return f"{self.grader} ({SEATS[seat].lower()}{others})"


@dataclass(frozen=True)
class Round:
    drawn: datetime
    rows: list[int]
    """Of the frame, in the order in which graders get them."""
    sheets: dict[str, Sheet] | None = None
    """By seat. None while it is being graded."""
    run: str = ""
    """Its result."""


@dataclass(frozen=True)
class StoredAudit:
    id: str
    name: str
    created: datetime
    request: Request
    """What is run when a round is finished. Every set but the reference gets the labels."""
    question: Question
    claimed: dict[str, float]
    seed: int
    graders: int
    rounds: list[Round]
    cases: int
    focus: str = ""
    without_result: int = 0
    has_images: bool = False
    unit: str = "case"
    finding: str = ""

    @property
    def is_open(self) -> bool:
        return self.rounds[-1].sheets is None

    @property
    def rows(self) -> list[int]:
        return [row for each in self.rounds for row in each.rows]

    @property
    def seats(self) -> list[str]:
        return list(SEATS) if self.graders > 1 else [FIRST]

    @property
    def audited_sets(self) -> list[str]:
        return audited_by(self.request)

    @property
    def latest_run(self) -> str:
        return next((each.run for each in reversed(self.rounds) if each.run), "")

    @property
    def may_go_on(self) -> bool:
        return (
            bool(self.rounds[-1].run) and len(self.rounds) < len(ROUND_ALPHAS) and len(self.rows) < self.cases
        )


@dataclass(frozen=True, eq=False)
class Subject:
    """What an audit would be about."""

    name: str
    frame: Frame
    request: Request
    claimed: Mapping[str, float] = field(default_factory=dict)
    finding: str = ""

    @property
    def claims(self) -> dict[str, float]:
        check_claims(self.claimed)
        return claims_for(self.frame.question.condition, self.claimed)

    def asking(self, text: str) -> "Subject":
        """With the question in a person's own words, if there are any."""
        question = replace(self.frame.question, text=" ".join(text.split())[:300] or self.frame.question.text)
        return replace(self, frame=replace(self.frame, question=question))

    def describe(self) -> str:
        frame = self.frame
        focus = (
            f" Most come from this part: {frame.focus} ({frame.table['focus'].sum():,})."
            if frame.focus
            else ""
        )
        answers = listing(frame.question.titles.values(), most=10, last="or")
        return (
            f"The audit of {self.name} draws from {count(len(frame.table), frame.unit)}.{focus} Graders are asked: "
            f"{frame.question.text} They answer {answers}. {frame.question.reading}"
        )


class Audits(AuditFolders[StoredAudit]):
    description = StoredAudit

    def recorded(self, item: StoredAudit) -> dict[str, Any]:
        return {
            "name": item.name,
            "seed": item.seed,
            "cases_drawn": [len(each.rows) for each in item.rounds],
            "rounds_graded": sum(each.sheets is not None for each in item.rounds),
        }

    def start(self, subject: Subject, size: int, *, seed: int | None = None, graders: int = 1) -> StoredAudit:
        """Without a seed it takes a new one, so that two audits of the same cases are independent."""
        self.workspace.require(self.event)
        frame, audit_id, seed = subject.frame, new_id(), secrets.randbelow(10**6) if seed is None else seed
        with self.lock, Scratch(self.home) as staging:
            name = self.free_name(subject.name)
            request = replace(
                subject.request, options=subject.request.options or AuditOptions(audit_id, name)
            )
            audit = StoredAudit(
                id=audit_id,
                name=name,
                created=now(),
                request=request,
                question=frame.question,
                claimed=subject.claims,
                seed=seed,
                graders=graders,
                rounds=[Round(now(), frame.draw(size, seed))],
                cases=len(frame.table),
                focus=frame.focus,
                without_result=frame.without_result,
                has_images=frame.has_images,
                unit=frame.unit,
                finding=subject.finding,
            )
            for each in _TABLES:
                write_whole(staging / f"{each}.parquet", getattr(frame, each).to_parquet(index=False))
            self.publish(audit, staging)
        return audit

    def frame(self, audit: StoredAudit) -> Frame:
        folder = self.intact_folder(audit)
        table, reference = (pd.read_parquet(folder / f"{name}.parquet") for name in _TABLES)
        return Frame(
            table, reference, audit.question, audit.focus, audit.without_result, audit.has_images, audit.unit
        )

    def add_round(self, audit: StoredAudit, size: int) -> StoredAudit:
        with self.lock:
            if not (audit := self.find(audit.id)).may_go_on:
                raise InputError(
                    f"Finish the current round of '{audit.name}' first."
                    if not audit.rounds[-1].run
                    else f"'{audit.name}' has no cases or rounds left. Audit later cases."
                )
            if audit.id in withdrawn_imports(Sets(self.workspace).all()):
                raise InputError(f"The labels of '{audit.name}' were withdrawn. Draw a new audit.")
            frame, at_hand = self.frame(audit), sets_at_hand(self.workspace, audit.audited_sets)
            if (
                not frame.table["picture"]
                .isin([p for each in at_hand for p in each.records["picture"]])
                .all()
            ):
                raise InputError(
                    f"The cases of '{audit.name}' were deleted or corrected since. Draw a new audit."
                )
            further = Round(now(), frame.draw(size, audit.seed, audit.rows))
            self.update(audit := replace(audit, rounds=[*audit.rounds, further]), "Drew a further round of")
        return audit

    def discard(self, audit: StoredAudit) -> None:
        """Only before its first result: an audit that people did not like must not vanish."""
        with self.lock:
            if self.find(audit.id).rounds[0].sheets is not None:
                raise InputError(f"'{audit.name}' has a result, so it stays. Its labels can be withdrawn.")
            self.remove(audit)
