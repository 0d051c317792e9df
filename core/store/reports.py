"""Issued PDFs. Each is written once, and sealed by a hash in the trail."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from ..errors import InputError
from ..files import new_id, now
from .actor import Right
from .database import Connection
from .row_seals import check_row, seal_of_row
from .trail import Event
from .workspace import Workspace


class ReportIssued(Event[str]):
    kind, right = "report", Right.ISSUE_REPORTS


@dataclass(frozen=True)
class Issued:
    id: str
    subject: str
    created: datetime
    title: str


def issue(workspace: Workspace, subject: str, title: str, render: Callable[[], bytes]) -> Issued:
    """Store a PDF about `subject`, unless there is one."""
    if not (found := list_issued(workspace, subject)):
        pdf = render()  # Outside the lock, which every other process waits for.
        with workspace.changing(ReportIssued) as change:
            if not (found := _issued(connection := change.connection, subject)):
                found = [new := Issued(new_id(), subject, now(), title)]
                connection.execute(
                    "INSERT INTO reports VALUES (?, ?, ?, ?, ?)", [new.id, subject, new.created, title, pdf]
                )
                change.append(
                    ReportIssued(new.id, f"Issued {title}", seal_of_row(connection, "report", new.id))
                )
    return found[0]


def list_issued(workspace: Workspace, prefix: str = "") -> list[Issued]:
    """Newest first."""
    with workspace.reading() as connection:
        return _issued(connection, prefix)


def _issued(connection: Connection, prefix: str) -> list[Issued]:
    query = (
        "SELECT id, subject, created, title FROM reports WHERE starts_with(subject, ?) ORDER BY created DESC"
    )
    return [Issued(*row) for row in connection.execute(query, [prefix]).fetchall()]


def issued_pdf(workspace: Workspace, report_id: str) -> bytes:
    with workspace.reading() as connection:
        check_row(connection, "report", report_id)
        found = connection.execute("SELECT pdf FROM reports WHERE id = ?", [report_id]).fetchone()
    if found is None:
        raise InputError(
            f"There is no report '{report_id}' in this workspace. The history lists those there are."
        )
    return bytes(found[0])
