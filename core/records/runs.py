"""Runs and issued PDFs. Both are written once, and sealed by a hash in the trail."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import msgspec

from ..errors import InputError
from ..runs import Run, SetSummary
from ..verdicts import Level
from ..workspace import new_id
from .database import Connection, damaged_history, now, transaction
from .trail import append, changing, entries, head

_LISTED = "id, kind, created, title, status, headline, sets, plan"
_PICTURES = "(SELECT string_agg(picture, '' ORDER BY picture) FROM counted WHERE run = runs.id)"
# Every stored seal rests on these columns in this order. A new column needs a second version of the seal.
SEALED = {
    "run": "SELECT id, sha256(concat_ws(chr(31), id, kind, created, title, status, headline, sets, plan, result, "
    f"{_PICTURES})) FROM runs WHERE id = coalesce(?, id)",
    "report": "SELECT id, sha256(concat_ws(chr(31), id, subject, created, title, sha256(pdf))) FROM reports "
    "WHERE id = coalesce(?, id)",
}


def _check_seal(connection: Connection, kind: str, subject: str) -> None:
    for _, seal in connection.execute(SEALED[kind], [subject]).fetchall():
        if f'"{seal}"' not in [entry.value for entry in entries(connection, kind, subject)]:
            raise damaged_history(f"holds the {kind} {subject}, which was edited after it was recorded")


def _seal(connection: Connection, kind: str, subject: str, action: str) -> None:
    [(_, seal)] = connection.execute(SEALED[kind], [subject]).fetchall()
    append(connection, kind, subject, action, seal)


def insert_run(connection: Connection, run: Run, pictures: list[str] | None = None) -> None:
    """`pictures` are those that a plan's look counted."""
    sets = msgspec.json.encode(run.sets).decode()
    connection.execute(
        f"INSERT INTO runs ({_LISTED}, result) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [run.id, run.kind, run.created, run.title, run.level or "", run.headline, sets, run.plan, run.result],
    )
    if pictures:
        query = "INSERT INTO counted SELECT ?, ?, unnest(string_split(?, ' '))"
        connection.execute(query, [run.plan, run.id, " ".join(pictures)])
    _seal(connection, "run", run.id, f"Recorded {run.title}: {run.headline}")


def save_run(run: Run) -> None:
    with changing() as connection:
        insert_run(connection, run)


def list_runs(kind: str | None = None, *, most: int | None = None) -> list[Run]:
    """Newest first, without their results."""
    query = f"SELECT {_LISTED} FROM runs WHERE kind = coalesce(?, kind) ORDER BY created DESC LIMIT ?"
    with transaction() as connection:
        return [_run(row) for row in connection.execute(query, [kind, most]).fetchall()]


def load_run(run_id: str) -> Run:
    with transaction() as connection:
        _check_seal(connection, "run", run_id)
        row = connection.execute(f"SELECT {_LISTED}, result FROM runs WHERE id = ?", [run_id]).fetchone()
    if row is None:
        raise InputError(f"There is no run '{run_id}' in this workspace. The history lists those there are.")
    return _run(row)


def runs_of_plan(connection: Connection, plan: str) -> list[Run]:
    """Oldest first."""
    query = f"SELECT {_LISTED}, result FROM runs WHERE plan = ? ORDER BY rowid"
    return [_run(row) for row in connection.execute(query, [plan]).fetchall()]


def counted_pictures(plan: str) -> dict[str, list[str]]:
    """By run."""
    with transaction() as connection:
        return dict(
            connection.execute(
                "SELECT run, list(picture) FROM counted WHERE plan = ? GROUP BY run", [plan]
            ).fetchall()
        )


def _level(kind: str, status: str) -> Level | None:
    """Format 2 stored colours. Its amber also meant too little evidence, and its green subgroups needed none."""
    colours = {
        "alert": Level.CHANGE if kind == "shift" else Level.ALARM,
        "caution": Level.CHANGE if kind == "triage" else Level.UNKNOWN,
        "clear": Level.UNKNOWN if kind == "subgroups" else Level.NONE,
        "neutral": None,
        "": None,
    }
    return colours[status] if status in colours else Level(status)


def _run(row: tuple) -> Run:
    run_id, kind, created, title, status, headline, sets, plan, *result = row
    summaries = msgspec.json.decode(sets, type=list[SetSummary])
    return Run(run_id, kind, created, title, _level(kind, status), headline, summaries, plan, *result)


@dataclass(frozen=True)
class Issued:
    id: str
    subject: str
    created: datetime
    title: str


def trail_anchor() -> str:
    """The line by which a PDF that is kept elsewhere vouches for the trail."""
    with transaction() as connection:
        number, latest = head(connection)
    return f"Audit trail at record {number}: {latest}"


def issue(subject: str, title: str, render: Callable[[], bytes]) -> Issued:
    """Store a PDF about `subject`, unless there is one."""
    if not (found := list_issued(subject)):
        pdf = render()  # Outside the lock, which every other process waits for.
        with changing() as connection:
            if not (found := _issued(connection, subject)):
                found = [new := Issued(new_id(), subject, now(), title)]
                connection.execute(
                    "INSERT INTO reports VALUES (?, ?, ?, ?, ?)", [new.id, subject, new.created, title, pdf]
                )
                _seal(connection, "report", new.id, f"Issued the PDF {title}")
    return found[0]


def list_issued(prefix: str = "") -> list[Issued]:
    """Newest first."""
    with transaction() as connection:
        return _issued(connection, prefix)


def _issued(connection: Connection, prefix: str) -> list[Issued]:
    query = (
        "SELECT id, subject, created, title FROM reports WHERE starts_with(subject, ?) ORDER BY created DESC"
    )
    return [Issued(*row) for row in connection.execute(query, [prefix]).fetchall()]


def issued_pdf(report_id: str) -> bytes:
    with transaction() as connection:
        _check_seal(connection, "report", report_id)
        found = connection.execute("SELECT pdf FROM reports WHERE id = ?", [report_id]).fetchone()
    if found is None:
        raise InputError(
            f"There is no report '{report_id}' in this workspace. The history lists those there are."
        )
    return bytes(found[0])
