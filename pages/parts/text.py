"""Streamlit reads almost every string as Markdown. Users' text passes through here first."""

import re

from shiftwatch.core.errors import InputError, explain
from shiftwatch.core.wording import without_controls

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Shortcodes, links and arrows are recognised after escapes are undone, so an invisible joiner breaks them.
_STILL_SPECIAL = re.compile(r":(?=[\w+/-]+:|//)|(?<=www)\.|@|-(?=[->])|<(?=[-=])|[>~](?==)")


def plain(text: object) -> str:
    words = explain(text) if isinstance(text, InputError | OSError) else str(text)
    joined = _STILL_SPECIAL.sub(lambda match: f"\u2060{match[0]}\u2060", without_controls(words))
    return _PUNCTUATION.sub(r"\\\1", joined).replace("\n", "  \n")
