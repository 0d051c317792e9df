"""Choose corruptions and their levels, and see them."""

from collections.abc import Sequence

import streamlit as st

from shiftwatch.core.cases.image_set import images_of
from shiftwatch.core.cases.pixels.corruptions import KINDS, Corruption, corruptions_of, parse_corruptions
from shiftwatch.core.cases.thumbnails import thumbnail
from shiftwatch.core.cases.views import View
from shiftwatch.core.store.stored_set import StoredSet

from .blocks import image_grid
from .choices import kept
from .session import stored_sets


def kind_title(kind: str) -> str:
    return KINDS[kind].title


def levels_choice(kind: str, screen: str, usual: Sequence[Corruption] = ()) -> tuple[Corruption, ...]:
    typed = ", ".join(
        "/".join(f"{value:g}" for value in each.level) for each in usual or corruptions_of([kind])
    )
    levels = st.text_input(
        f"{kind_title(kind)}: {KINDS[kind].unit}", typed, **kept(f"{screen} levels of {kind}")
    )
    return parse_corruptions(f"{kind}={levels}")


def previews(stored: StoredSet, corruptions: Sequence[Corruption], columns: int = 7) -> None:
    images = images_of(stored_sets().open(stored))
    views = [View("", "Clean"), *(View("", each.title, (each.kind, each.level)) for each in corruptions)]
    image_grid([(thumbnail(images, 0, view), view.caption) for view in views], columns)
