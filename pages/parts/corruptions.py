"""Choose corruptions and their levels, and see them."""

from collections.abc import Sequence

import streamlit as st

from core.images.corruptions import KINDS, Corruption, corruptions_of, parse_corruptions
from core.images.display import thumbnail
from core.views import View
from core.workflows.sets import StoredSet, open_set

from .blocks import image_grid


def kind_title(kind: str) -> str:
    return KINDS[kind].title


def levels_choice(kind: str, usual: Sequence[Corruption] = ()) -> tuple[Corruption, ...]:
    typed = ", ".join(
        "/".join(f"{value:g}" for value in each.level) for each in usual or corruptions_of([kind])
    )
    return parse_corruptions(f"{kind}={st.text_input(f'{kind_title(kind)}: {KINDS[kind].unit}', typed)}")


def previews(stored: StoredSet, corruptions: Sequence[Corruption], columns: int = 7) -> None:
    images = open_set(stored)
    views = [View("", "Clean"), *(View("", each.title, (each.kind, each.level)) for each in corruptions)]
    image_grid([(thumbnail(images, 0, view), view.caption) for view in views], columns)
