"""Images with zoom and window, for grading and for the triage queue."""

from base64 import b64encode
from collections.abc import Sequence

from shiftwatch.core.cases.viewing import Viewed

from .components import shipped_component


def show_images(images: Sequence[Viewed], case: str, captions: Sequence[str] = (), *, around: int) -> None:
    """`case` tells one case from the next. `around` is how many pixels of the window's height the rest needs."""
    shown = [
        {
            "source": f"data:{each.mime};base64,{b64encode(each.content).decode()}",
            "deep": each.deep,
            "caption": caption,
        }
        for each, caption in zip(images, captions or [""] * len(images), strict=True)
    ]
    shipped_component("viewer", "viewer")(key="viewer", data={"id": case, "images": shown, "around": around})
