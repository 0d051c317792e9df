"""Streamlit serves an image or a download to whoever has its address. Here, only to those whose screen was given it."""

import re

from cachetools import LRUCache

# A whole field of a message, after the byte that gives its length, and not words within a text.
_ADDRESS = re.compile(rb"(?s)(.)(/media/[0-9a-f]{16,}(?:\.\w{1,8})?)")
_MOST_ADDRESSES = 200_000


def media_address(path: str) -> str:
    """Empty for any other request, such as for Streamlit's own fonts."""
    return found[0] if (found := re.search(r"(?s)(?<!/static)/media/.*", path)) else ""


class MediaShown:
    def __init__(self) -> None:
        self._shown: LRUCache[tuple[object, str], bool] = LRUCache(_MOST_ADDRESSES)

    def note(self, viewer: object, message: bytes) -> None:
        for found in _ADDRESS.finditer(message) if b"/media/" in message else ():
            # The next field's first byte may pass for a letter.
            if (length := found[1][0]) in (len(found[2]), len(found[2]) - 1):
                self._shown[viewer, found[2][:length].decode()] = True

    def has(self, viewer: object, path: str) -> bool:
        return self._shown.get((viewer, path), False)
