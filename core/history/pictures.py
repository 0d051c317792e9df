"""The images that a recorded run refers to, as far as their sets are still there."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache

import numpy as np

from ..cases.image_set import ImageSet, images_of
from ..cases.thumbnails import DEFAULT_OPACITY, SIZE, thumbnail
from ..cases.views import View
from ..errors import DamagedError, InputError, UnreadableImageError
from ..render.blocks import Picture, Pictures
from ..store.run import Run
from ..store.sets import Sets
from ..store.workspace import Workspace


def sets_at_hand(workspace: Workspace, set_ids: Collection[str]) -> list[ImageSet]:
    """A recorded run opens without the sets that were deleted or damaged since."""
    found, sets = [], Sets(workspace)
    for stored in sets.all():
        if stored.id in set_ids and stored.accounting and stored.has_images:
            with suppress(DamagedError):
                found.append(images_of(sets.open(stored)))
    return found


def pictures_in(
    workspace: Workspace, set_ids: Collection[str], opacity: float = DEFAULT_OPACITY, size: int = SIZE
) -> Pictures:
    """Looks for images in those of the sets that still exist."""

    opened = cache(lambda: sets_at_hand(workspace, set_ids))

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


def pictures_of(
    workspace: Workspace, run: Run, opacity: float = DEFAULT_OPACITY, size: int = SIZE
) -> Pictures:
    return pictures_in(workspace, [summary.id for summary in run.sets], opacity, size)
