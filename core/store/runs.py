"""Recorded runs. Each is written once, and sealed by a hash in the trail."""

from dataclasses import replace

import msgspec

from ..errors import InputError
from ..verdicts import Level
from .actor import Right
from .database import Connection
from .format_2 import from_format_2
from .row_seals import check_row, seal_of_row
from .run import Run, SetSummary
from .trail import Event
from .workspace import Change, Workspace

_LISTED = "id, kind, created, title, status, headline, sets, plan"


class RunRecorded(Event[str]):
    kind, right = "run", Right.RUN_CHECKS


def insert_run(change: Change, run: Run, pictures: list[str] | None = None) -> None:
    """`pictures` are those that a plan's look counted."""
    connection, sets = change.connection, msgspec.json.encode(run.sets).decode()
    connection.execute(
        f"INSERT INTO runs ({_LISTED}, result) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [run.id, run.kind, run.created, run.title, run.level or "", run.headline, sets, run.plan, run.result],
    )
    if pictures:
        query = "INSERT INTO counted SELECT ?, ?, unnest(string_split(?, ' '))"
        connection.execute(query, [run.plan, run.id, " ".join(pictures)])
    change.append(
        RunRecorded(run.id, f"Recorded {run.title}: {run.headline}", seal_of_row(connection, "run", run.id))
    )


class ReceiptSealed(Event[str]):
    kind, right = "receipt", Right.RUN_CHECKS


def insert_received(change: Change, plan: str, delivery: str, pictures: dict[str, bool]) -> None:
    """For each picture, whether it is to be counted."""
    query = "INSERT INTO received SELECT ?, ?, unnest(string_split(?, ' ')), ?"
    for taken in set(pictures.values()):
        own = " ".join(picture for picture, counts in pictures.items() if counts == taken)
        change.connection.execute(query, [plan, delivery, own, taken])
    seal = seal_of_row(change.connection, "receipt", delivery)
    change.append(ReceiptSealed(delivery, f"Sealed the list of what came with the delivery {delivery}", seal))


def received_pictures(workspace: Workspace, plan: str) -> dict[str, dict[str, bool]]:
    """By delivery."""
    query = "SELECT delivery, list(picture), list(taken) FROM received WHERE plan = ? GROUP BY delivery"
    with workspace.reading() as connection:
        rows = connection.execute(query, [plan]).fetchall()
    return {delivery: dict(zip(pictures, taken, strict=True)) for delivery, pictures, taken in rows}


def list_runs(workspace: Workspace, kind: str | None = None, *, most: int | None = None) -> list[Run]:
    """Newest first, without their results."""
    query = f"SELECT {_LISTED} FROM runs WHERE kind = coalesce(?, kind) ORDER BY created DESC LIMIT ?"
    with workspace.reading() as connection:
        return [_run(row) for row in connection.execute(query, [kind, most]).fetchall()]


def load_run(workspace: Workspace, run_id: str) -> Run:
    with workspace.reading() as connection:
        check_row(connection, "run", run_id)
        row = connection.execute(f"SELECT {_LISTED}, result FROM runs WHERE id = ?", [run_id]).fetchone()
    if row is None:
        raise InputError(f"There is no run '{run_id}' in this workspace. The history lists those there are.")
    return _run(row)


def runs_of_plan(connection: Connection, plan: str, kind: str) -> list[Run]:
    """Oldest first."""
    query = f"SELECT {_LISTED}, result FROM runs WHERE plan = ? AND kind = ? ORDER BY rowid"
    return [_run(row) for row in connection.execute(query, [plan, kind]).fetchall()]


def counted_pictures(workspace: Workspace, plan: str) -> dict[str, list[str]]:
    """By run."""
    with workspace.reading() as connection:
        return dict(
            connection.execute(
                "SELECT run, list(picture) FROM counted WHERE plan = ? GROUP BY run", [plan]
            ).fetchall()
        )


def _run(row: tuple) -> Run:
    run_id, kind, created, title, status, headline, sets, plan, *result = row
    run = Run(
        run_id,
        kind,
        created,
        title,
        None,
        headline,
        msgspec.json.decode(sets, type=list[SetSummary]),
        plan,
        *result,
    )
    return (
        replace(run, level=Level(status) if status else None)
        if status in ("", *Level)
        else from_format_2(run, status)
    )
