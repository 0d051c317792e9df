"""Record runs, open them again, and issue their PDFs."""

from functools import cache
from typing import Any

import msgspec
import numpy as np

from ..errors import InputError, UnreadableImageError
from ..images.imageset import ImageSet
from ..images.prepare import thumbnail
from ..records.database import now
from ..records.runs import issued_pdf, list_runs, load_run, save_run
from ..report.blocks import Picture, Pictures
from ..report.kinds import KINDS, document_of
from ..runs import Run, SetSummary
from ..workspace import new_id
from .sets import list_sets, open_set

__all__ = ["list_runs", "load_run"]


def record(kind: str, title: str, sets: list[SetSummary], result: Any) -> Run:
    banner = KINDS[kind].banner(result)
    encoded = msgspec.json.encode(result).decode()
    run = Run(new_id(), kind, now(), title, banner.status, banner.headline, sets, encoded)
    save_run(run)
    return run


def pictures_of(sets: list[SetSummary]) -> Pictures:
    """Looks for images in those of the sets that still exist."""

    @cache
    def opened() -> list[ImageSet]:
        wanted = {summary.id for summary in sets}
        return [open_set(stored) for stored in list_sets() if stored.id in wanted and not stored.question]

    def find(picture: str) -> Picture | None:
        for images in opened():
            for row in np.flatnonzero(images.records["picture"] == picture):
                try:
                    return Picture(thumbnail(images, int(row)), images.table["file"][row])
                except (InputError, OSError, UnreadableImageError):
                    continue
        return None

    return find


def run_pdf(run: Run, *, with_images: bool = False) -> bytes:
    """The run's PDF. One with images and file names is made afresh, and never enters the history."""

    def render() -> bytes:
        from ..report.pdf import render_pdf

        return render_pdf(document_of(run), run.created, pictures_of(run.sets) if with_images else None)

    return render() if with_images else issued_pdf(run.id, run.title, render)
