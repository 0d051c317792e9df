"""Record runs, open them again, and issue their PDFs."""

from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from ..errors import DamagedError, InputError, UnreadableImageError
from ..images.display import DEFAULT_OPACITY, SIZE, thumbnail
from ..images.export import to_csv
from ..images.imageset import ImageSet
from ..records.database import now
from ..records.runs import issue, issued_pdf, list_runs, load_run, save_run, trail_anchor
from ..report.blocks import Picture, Pictures
from ..report.kinds import KINDS, document_of, result_of
from ..runs import Run, SetSummary
from ..views import View
from ..wording import listing
from ..workspace import new_id
from .decisions import decisions_of
from .sets import SETS, open_set

__all__ = ["issued_pdf", "list_runs", "load_run"]


def new_run(kind: str, title: str, sets: list[SetSummary], result: Any) -> Run:
    banner = KINDS[kind].banner(result)
    encoded = msgspec.json.encode(result).decode()
    return Run(new_id(), kind, now(), title, banner.level, banner.headline, sets, result=encoded)


def record(kind: str, title: str, sets: list[SetSummary], result: Any) -> Run:
    save_run(run := new_run(kind, title, sets, result))
    return run


def find_runs(
    *, kinds: Collection[str] = (), text: str = "", since: date | None = None, alerts_only: bool = False
) -> list[Run]:
    if unknown := [kind for kind in kinds if kind not in KINDS]:
        raise InputError(f"There is no kind of run '{unknown[0]}'. Choose from {listing(KINDS, most=9)}.")
    return [
        run
        for run in list_runs()
        if run.kind in (kinds or KINDS)
        and text.casefold() in f"{run.id} {run.title} {run.headline}".casefold()
        and run.created.date() >= (since or date.min)
        and (not alerts_only or (run.level and run.level.needs_a_person))
    ]


def latest_run(
    kind: str, set_ids: Sequence[str], title: str = "", *, preferred: Collection[str] = ()
) -> Run | None:
    """The newest on exactly these sets whose title starts with `title`; one of `preferred` if there is."""
    found = [
        run.id
        for run in list_runs(kind)
        if [each.id for each in run.sets] == list(set_ids) and run.title.startswith(title)
    ]
    return load_run(max(found, key=lambda run_id: run_id in preferred)) if found else None


def _sets_at_hand(set_ids: Collection[str]) -> list[ImageSet]:
    """A recorded run opens without the sets that were deleted or damaged since."""
    found = []
    for stored in SETS.all():
        if stored.id in set_ids and stored.accounting:
            with suppress(DamagedError):
                found.append(open_set(stored))
    return found


def pictures_in(set_ids: Collection[str], opacity: float = DEFAULT_OPACITY, size: int = SIZE) -> Pictures:
    """Looks for images in those of the sets that still exist."""

    opened = cache(lambda: _sets_at_hand(set_ids))

    def find(view: View) -> Picture | None:
        for images in opened():
            for row in np.flatnonzero(images.records["picture"] == view.picture):
                try:
                    return Picture(
                        thumbnail(images, int(row), view, opacity, size), images.table["file"][row]
                    )
                except (InputError, OSError, UnreadableImageError):
                    continue
        return None

    return find


def pictures_of(run: Run, opacity: float = DEFAULT_OPACITY, size: int = SIZE) -> Pictures:
    return pictures_in([summary.id for summary in run.sets], opacity, size)


def run_table(run: Run) -> pd.DataFrame:
    """The result as a table. Images get their file names back, as far as their set is still there."""
    if (rows := KINDS[run.kind].rows) is None:
        raise InputError(
            f"A run of the kind '{KINDS[run.kind].title}' has no table to export. Write its PDF instead."
        )
    table = pd.DataFrame(rows(result_of(run)))
    if "picture" in table:
        decisions, pictures = decisions_of(run.id), table.pop("picture")
        sets = _sets_at_hand([run.sets[1].id])
        if sets and sets[0].records["picture"].tolist() == pictures.tolist():
            table.insert(0, "file", sets[0].table["file"])
        else:
            table.insert(0, "picture_hash", pictures)
        table["decision"] = [decisions[each].decision if each in decisions else "" for each in pictures]
        table["decided_by"] = [decisions[each].who if each in decisions else "" for each in pictures]
    return table


def run_csv(run: Run) -> bytes:
    return to_csv(run_table(run))


def run_pdf(run: Run, *, with_images: bool = False) -> bytes:
    """Issued once, and again only after new decisions. One with images and names never enters the history."""
    decisions = Counter(each.decision for each in decisions_of(run.id).values())

    def render() -> bytes:
        from ..report.pdf import render_pdf

        return render_pdf(
            document_of(run, decisions), now(), trail_anchor(), pictures_of(run) if with_images else None
        )

    return (
        render()
        if with_images
        else issued_pdf(issue(f"run {run.id} {sorted(decisions.items())}", run.title, render).id)
    )
