"""Seals on rows of the history that are written once: a hash of each stands in the trail."""

from .database import Connection, damaged_history
from .trail import entries

_PICTURES = "(SELECT string_agg(picture, '' ORDER BY picture) FROM counted WHERE run = runs.id)"
# Every stored seal rests on these columns in this order. A new column needs a second version of the seal.
SEALED = {
    "run": "SELECT id, sha256(concat_ws(chr(31), id, kind, created, title, status, headline, sets, plan, result, "
    f"{_PICTURES})) FROM runs WHERE id = coalesce(?, id)",
    "report": "SELECT id, sha256(concat_ws(chr(31), id, subject, created, title, sha256(pdf))) FROM reports "
    "WHERE id = coalesce(?, id)",
    "receipt": "SELECT delivery, sha256(string_agg(concat(plan, picture, taken), '' ORDER BY picture)) FROM received "
    "WHERE delivery = coalesce(?, delivery) GROUP BY delivery",
}


def seal_of_row(connection: Connection, kind: str, subject: str) -> str:
    [(_, seal)] = connection.execute(SEALED[kind], [subject]).fetchall()
    return seal


def check_row(connection: Connection, kind: str, subject: str) -> None:
    for _, seal in connection.execute(SEALED[kind], [subject]).fetchall():
        if f'"{seal}"' not in [entry.value for entry in entries(connection, kind, subject)]:
            raise damaged_history(f"holds the {kind} {subject}, which was edited after it was recorded")
