"""Look at every file once: is it an image, which one, and what does its header say?"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd
from PIL import Image

from .. import progress
from ..cache import ContentCache, content_cache
from ..cases.accounting import Fate, Skipped
from ..cases.pixels import recent
from ..cases.pixels.decode import decode, is_dicom, read_file
from ..cases.pixels.levels import Levels, on_one_path
from ..errors import UnreadableImageError
from ..files import digest_of
from ..home import Home
from ..parallel import chunks, in_order
from .archives import ARCHIVE_SUFFIXES
from .listing import Listing, display_name

# Names what `inspect_picture` and `decode` compute; change it when they change.
_PIPELINE = "scan 1"
_DOCUMENT_SUFFIXES = (
    *(".txt", ".md", ".pdf", ".doc", ".docx", ".rtf", ".html", ".htm", ".xml", ".json", ".yaml", ".log"),
    *(".csv", ".tsv", ".xlsx", ".xls", ".ods", ".exe", ".dll", ".ini", ".inf", ".py", ".sh"),
)
_DOCUMENT_NAMES = ("readme", "license", "licence")
_FILES_A_TASK = 32


class Facts(NamedTuple):
    picture: str
    """A hash of the pixel values, the same in any lossless container."""
    width: int
    height: int
    scale: str
    low: float
    high: float
    shortcut: bool
    """Whether the file may be decoded at a reduced size."""
    blank: bool


class _Seen(NamedTuple):
    digest: str
    facts: Facts
    header: dict[str, str]


@dataclass(frozen=True)
class Scan:
    records: pd.DataFrame
    """A row for each usable image: file, path, frame, digest and its `Facts`."""
    headers: pd.DataFrame
    """Columns that the files themselves carry, as text, row for row with `records`."""
    skipped: list[Skipped]
    system_files: int = 0


def inspect_picture(levels: Levels, size: tuple[int, int], *, jpeg: bool = False) -> Facts:
    values = levels.values
    low, high = float(values.min()), float(values.max())
    if levels.scale:
        blank = low == high and (high == 0 or (high > 255 and float(np.log2(high + 1)).is_integer()))
    else:
        blank = high <= levels.white / 255 or low >= levels.white * 254 / 255
        values = levels.eight_bit(0, 0)
    if values.ndim == 3 and (values[::8, ::8] == values[::8, ::8, :1]).all():
        values = values[..., 0] if (values == values[..., :1]).all() else values
    picture = digest_of(f"{size}{digest_of(np.ascontiguousarray(values).data)}".encode())
    return Facts(picture, *size, scale=levels.scale, low=low, high=high, shortcut=jpeg, blank=blank)


def records_frame(rows: list[tuple]) -> pd.DataFrame:
    """From (file, path, frame, digest, *facts) tuples."""
    frame = pd.DataFrame(rows, columns=["file", "path", "frame", "digest", *Facts._fields])
    return on_one_path(frame.drop(columns="blank").astype({"low": float, "high": float}))


def scan_files(home: Home, folder: Path, listing: Listing) -> Scan:
    rows, headers, skipped = [], [], list(listing.skipped)
    first_with_digest: dict[str, str] = {}
    with content_cache(home) as cache:
        outcomes = in_order(partial(_scan_chunk, home, folder, cache), chunks(listing.files, _FILES_A_TASK))
        flat = (outcome for chunk in outcomes for outcome in chunk)
        for done, (path, outcome) in enumerate(zip(listing.files, flat, strict=True)):
            progress.report("Reading images", done, len(listing.files))
            file = display_name(path)
            if isinstance(outcome, Skipped):
                skipped.append(outcome)
                continue
            digest, facts, header = outcome
            if facts.blank:
                reason = "Blank: every pixel is black or every pixel is white. Check the export."
                skipped.append(Skipped(file, reason, Fate.BLANK))
            elif (original := first_with_digest.setdefault(digest, file)) is not file:
                skipped.append(Skipped(file, f"Duplicate of {original}, byte for byte.", Fate.DUPLICATE))
            else:
                rows.append((file, os.fsencode(path), -1, digest, *facts))
                headers.append(header)
    header_frame = pd.DataFrame(headers, index=range(len(rows)), dtype="str").fillna("")
    return Scan(records_frame(rows), header_frame, skipped, listing.system_files)


def is_document(name: str) -> bool:
    return (
        name.lower().endswith(_DOCUMENT_SUFFIXES) or name.lower() in _DOCUMENT_NAMES or name.startswith(".")
    )


def _unusable(path: str, cause: str, rest: str) -> Skipped:
    file = display_name(path)
    name = file.rpartition("/")[2].lower()
    if name.endswith(ARCHIVE_SUFFIXES):
        return Skipped.unreadable(file, "An archive inside the set", ". Unpack it, or add it as a set.")
    if is_document(name):
        return Skipped(file, "Not an image.", Fate.NOT_AN_IMAGE)
    return Skipped.unreadable(file, cause, rest)


def _scan_chunk(home: Home, folder: Path, cache: ContentCache, paths: Sequence[str]) -> list[_Seen | Skipped]:
    outcomes: list[_Seen | Skipped] = []
    fresh: list[tuple[str, str, bytes]] = []
    for path in paths:
        try:
            outcomes.append(_scan_file(home, folder / path, cache, fresh))
        except UnreadableImageError as error:
            outcomes.append(_unusable(path, error.cause, error.rest))
        except OSError as error:
            outcomes.append(_unusable(path, "Cannot be read", f" ({error.strerror}). Check its permissions."))
    cache.put(fresh)
    return outcomes


def _scan_file(home: Home, path: Path, cache: ContentCache, fresh: list[tuple[str, str, bytes]]) -> _Seen:
    data = read_file(path)
    digest = digest_of(data)
    if known := cache.get(digest, _PIPELINE):
        facts = msgspec.json.decode(known, type=Facts)
    else:
        levels, size = decode(data, at_least=recent.WORKING_SIZE)
        facts = inspect_picture(levels, size, jpeg=data.startswith(b"\xff\xd8"))
        if size[0] * size[1] >= recent.WORTH_KEEPING_FROM and not levels.scale:
            key = digest, facts.shortcut, facts.low, facts.high
            recent.remember(key, Image.fromarray(levels.eight_bit(0, 0)))
        fresh.append((digest, _PIPELINE, msgspec.json.encode(facts)))
    if not is_dicom(data):
        return _Seen(digest, facts, {})
    from .dicom_headers import header_columns

    return _Seen(digest, facts, header_columns(data, home))
