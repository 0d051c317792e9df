"""Find recorded runs, and records of the trail."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date

from ..errors import InputError
from ..store.models import StoredModel
from ..store.run import Request, Run
from ..store.runs import list_runs, load_run
from ..store.set_revisions import any_revised_since
from ..store.sets import Sets
from ..store.trail import Entry
from ..store.workspace import Workspace
from ..verdicts import with_level
from ..wording import listing, without_controls
from .kinds import KINDS


def _verdict(run: Run) -> str:
    return with_level(run.level, run.headline).casefold()


def distinct_title(run: Run) -> str:
    """Two runs may share their sets and their minute."""
    return f"{run.created:%Y-%m-%d %H:%M:%S}, {run.title}: {run.headline} (run {run.id})"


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
    wanted = without_controls(text).strip().casefold()
    affirmed = re.compile(rf"(?<!\bno ){re.escape(wanted)}")  # "No shift detected" is no "shift detected".
    return [
        run
        for run in list_runs(workspace)
        if run.kind in (kinds or KINDS)
        and (
            wanted in f"{run.id} {KINDS[run.kind].title} {run.title}".casefold()
            or affirmed.search(_verdict(run))
        )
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


def is_outdated(workspace: Workspace, run: Run) -> bool:
    """Whether one of its sets has since been corrected, or has gained labels or cases."""
    return any_revised_since(Sets(workspace), [each.id for each in run.sets], run.created)


def is_of_model(run: Run, model: StoredModel | None) -> bool:
    """Whether it used these weights. Without a model any run will do, as it says whose scores it used."""
    return model is None or model.weights_hash in KINDS[run.kind].result_of(run).versions.values()
