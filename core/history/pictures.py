"""The images that a recorded run refers to, as far as their sets are still there."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache, partial

import numpy as np

from ..cases.image_set import ImageSet, images_of
from ..cases.thumbnails import DEFAULT_OPACITY, SIZE, thumbnail
from ..cases.viewing import Viewed, viewed
from ..cases.views import View
from ..errors import InputError, UnreadableImageError
from ..parallel import in_order
from ..render.blocks import Picture, Pictures
from ..store.case_names import sets_at_hand
from ..store.run import Run
from ..store.sets import Sets
from ..store.workspace import Workspace


def images_at_hand(workspace: Workspace, set_ids: Collection[str]) -> list[ImageSet]:
    with_images = [
        stored.id for stored in Sets(workspace).all() if stored.has_images and stored.id in set_ids
    ]
    return list(map(images_of, sets_at_hand(workspace, with_images)))


def pictures_in(
    workspace: Workspace, set_ids: Collection[str], opacity: float = DEFAULT_OPACITY, size: int = SIZE
) -> Pictures:
    """Looks for images in those of the sets that still exist."""

    opened = cache(lambda: images_at_hand(workspace, set_ids))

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


def viewed_case(sets: Sequence[ImageSet], picture: str, *, whole_case: bool = True) -> list[Viewed]:
    """The image with this hash, with the others of its case. Empty if any of them is no longer at hand."""
    for images in sets:
        own = images.rows_of_cases([picture]) == 0 if whole_case else images.records["picture"] == picture
        with suppress(InputError, OSError, UnreadableImageError):
            if found := list(in_order(partial(viewed, images), np.flatnonzero(own).tolist())):
                return found
    return []
