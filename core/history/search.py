"""Find recorded runs, and records of the trail."""

from collections.abc import Collection, Iterator, Sequence
from datetime import date

from ..errors import InputError
from ..store.run import Request, Run
from ..store.runs import list_runs, load_run
from ..store.trail import Entry
from ..store.workspace import Workspace
from ..wording import listing, without_controls
from .kinds import KINDS


def find_runs(
    workspace: Workspace,
    *,
    kinds: Collection[str] = (),
    text: str = "",
    since: date | None = None,
    alerts_only: bool = False,
) -> list[Run]:
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise InputError(f"There is no kind of run '{unknown[0]}'. Choose from {listing(KINDS, most=9)}.")
    return [
        run
        for run in list_runs(workspace)
        if run.kind in (kinds or KINDS)
        and without_controls(text).casefold() in f"{run.id} {run.title} {run.headline}".casefold()
        and run.created.date() >= (since or date.min)
        and (not alerts_only or (run.level and run.level.needs_a_person))
    ]


def find_records(
    trail: Sequence[Entry],
    *,
    text: str = "",
    people: Collection[str] = (),
    kinds: Collection[str] = (),
    since: date | None = None,
    until: date | None = None,
) -> list[Entry]:
    """Those that hold every word of `text`, also in what was written into them."""

    def holds_the_words(entry: Entry) -> bool:
        whole = f"{entry.who} {entry.subject} {entry.action} {entry.earlier} {entry.value} {entry.hash}".casefold()
        return all(word in whole for word in without_controls(text).casefold().split())

    return [
        entry
        for entry in trail
        if (not people or entry.who in people)
        and (not kinds or entry.kind in kinds)
        and (since or date.min) <= entry.happened.date() <= (until or date.max)
        and holds_the_words(entry)
    ]


def runs_on(workspace: Workspace, request: Request, *, preferred: Collection[str] = ()) -> Iterator[Run]:
    """Of the request's kind and on exactly its sets, whatever their options. The preferred first, then the newest."""
    found = [
        run.id
        for run in list_runs(workspace, request.kind)
        if {s.role: s.id for s in run.sets} == request.sets
    ]
    return (
        load_run(workspace, run_id) for run_id in sorted(found, key=lambda run_id: run_id not in preferred)
    )
