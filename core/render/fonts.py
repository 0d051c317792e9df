"""The PDF's fonts, and text made fit for them."""

import unicodedata
from functools import cache

from fontTools.ttLib import TTFont

from ..files import SHIPPED
from ..wording import without_controls

FOLDER = SHIPPED / "fonts"
FAMILIES = [
    "Noto Sans",
    *(f"Noto Sans {script}" for script in ("Math", "Arabic", "Hebrew", "Thai", "Devanagari")),
    "Droid Sans Fallback",
    "NanumGothic",
]


@cache
def _covered() -> frozenset[int]:
    return frozenset(code for file in FOLDER.glob("*.ttf") for code in TTFont(file, lazy=True).getBestCmap())


def printable(text: str) -> str:
    """Without control characters, and with a visible code for any letter that the fonts lack."""
    letters = unicodedata.normalize("NFC", without_controls(text))
    return "".join(c if c.isascii() or ord(c) in _covered() else f"[U+{ord(c):04X}]" for c in letters)
