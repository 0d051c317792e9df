"""Record runs, open them again, and issue their PDFs."""

from collections.abc import Collection
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from ..errors import InputError, UnreadableImageError
from ..images.display import DEFAULT_OPACITY, thumbnail
from ..images.export import to_csv
from ..images.imageset import ImageSet
from ..records.database import now
from ..records.runs import issued_pdf, list_runs, load_run, save_run
from ..report.blocks import Picture, Pictures
from ..report.kinds import KINDS, document_of, result_of
from ..runs import Run, SetSummary
from ..views import View
from ..workspace import new_id
from .sets import SETS, open_set

__all__ = ["list_runs", "load_run"]


def record(kind: str, title: str, sets: list[SetSummary], result: Any) -> Run:
    banner = KINDS[kind].banner(result)
    encoded = msgspec.json.encode(result).decode()
    run = Run(new_id(), kind, now(), title, banner.status, banner.headline, sets, encoded)
    save_run(run)
    return run


def pictures_in(set_ids: Collection[str], opacity: float = DEFAULT_OPACITY) -> Pictures:
    """Looks for images in those of the sets that still exist."""

    @cache
    def opened() -> list[ImageSet]:
        return [open_set(stored) for stored in SETS.all() if stored.id in set_ids and stored.accounting]

    def find(view: View) -> Picture | None:
        for images in opened():
            for row in np.flatnonzero(images.records["picture"] == view.picture):
                try:
                    return Picture(thumbnail(images, int(row), view, opacity), images.table["file"][row])
                except (InputError, OSError, UnreadableImageError):
                    continue
        return None

    return find


def pictures_of(run: Run, opacity: float = DEFAULT_OPACITY) -> Pictures:
    return pictures_in([summary.id for summary in run.sets], opacity)


def run_csv(run: Run) -> bytes:
    if (rows := KINDS[run.kind].rows) is None:
        raise InputError(f"{KINDS[run.kind].title} have no table to export. Write the PDF instead.")
    return to_csv(pd.DataFrame(rows(result_of(run))))


def run_pdf(run: Run, *, with_images: bool = False) -> bytes:
    """The run's PDF. One with images and file names is made afresh, and never enters the history."""

    def render() -> bytes:
        from ..report.pdf import render_pdf

        return render_pdf(document_of(run), run.created, pictures_of(run) if with_images else None)

    return render() if with_images else issued_pdf(run.id, run.title, render)
