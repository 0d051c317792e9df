"""Runs and issued PDFs. Both are written once and never changed."""

from collections.abc import Callable

import msgspec

from ..errors import InputError
from ..runs import Run, SetSummary, Status
from ..workspace import new_id
from .database import now, transaction

_LISTED = "id, kind, created, title, status, headline, sets"


def save_run(run: Run) -> None:
    sets = msgspec.json.encode(run.sets).decode()
    with transaction() as connection:
        connection.execute(
            f"INSERT INTO runs ({_LISTED}, result) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [run.id, run.kind, run.created, run.title, str(run.status), run.headline, sets, run.result],
        )


def list_runs(kind: str | None = None, *, most: int | None = None) -> list[Run]:
    """Newest first, without their results."""
    query = f"SELECT {_LISTED} FROM runs WHERE kind = coalesce(?, kind) ORDER BY created DESC LIMIT ?"
    with transaction() as connection:
        return [_run(row) for row in connection.execute(query, [kind, most]).fetchall()]


def load_run(run_id: str) -> Run:
    with transaction() as connection:
        row = connection.execute(f"SELECT {_LISTED}, result FROM runs WHERE id = ?", [run_id]).fetchone()
    if row is None:
        raise InputError(f"There is no run '{run_id}' in this workspace. The history lists those there are.")
    return _run(row)


def _run(row: tuple) -> Run:
    run_id, kind, created, title, status, headline, sets, *result = row
    summaries = msgspec.json.decode(sets, type=list[SetSummary])
    return Run(run_id, kind, created, title, Status(status), headline, summaries, *result)


def issued_pdf(subject: str, title: str, render: Callable[[], bytes]) -> bytes:
    """The PDF first issued about `subject`, byte for byte; rendered now if there is none."""
    query = "SELECT pdf FROM reports WHERE subject = ?"
    with transaction() as connection:
        if found := connection.execute(query, [subject]).fetchone():
            return bytes(found[0])
    pdf = render()  # Outside the lock, which every other process waits for.
    with transaction() as connection:
        if found := connection.execute(query, [subject]).fetchone():
            return bytes(found[0])
        connection.execute(
            "INSERT INTO reports VALUES (?, ?, ?, ?, ?)", [new_id(), subject, now(), title, pdf]
        )
    return pdf
