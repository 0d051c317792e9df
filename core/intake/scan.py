"""Look at every file once: is it an image, which one, and what does its header say?"""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from PIL import Image

from .. import progress
from ..cache import ContentCache, content_cache
from ..cases.accounting import Fate, Skipped
from ..cases.pixels import recent
from ..cases.pixels.decode import decode, is_dicom, read_file
from ..cases.pixels.levels import Levels, own_range
from ..errors import UnreadableImageError
from ..files import digest_of
from ..home import Home
from ..parallel import chunks, in_order
from .archives import ARCHIVE_SUFFIXES
from .dicom.header import Header
from .dicom.issuers import patients_by_issuer
from .listing import display_name

# Names what `inspect_picture` and `decode` compute; change it when they change.
_PIPELINE = "scan 2"
_DOCUMENT_SUFFIXES = (
    *(".txt", ".md", ".pdf", ".doc", ".docx", ".rtf", ".html", ".htm", ".xml", ".json", ".yaml", ".log"),
    *(".csv", ".tsv", ".xlsx", ".xls", ".ods", ".exe", ".dll", ".ini", ".inf", ".py", ".sh"),
)
_DOCUMENT_NAMES = ("readme", "license", "licence")
_FILES_A_TASK = 32

type CacheEntries = list[tuple[str, str, bytes]]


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


class Seen(msgspec.Struct, frozen=True, omit_defaults=True):
    """One file, or one object of a PACS. A picture with neither facts nor a fault was not fetched."""

    file: str
    path: bytes = b""
    digest: str = ""
    facts: Facts | None = None
    header: Header | None = None
    fault: Skipped | None = None


def inspect_picture(levels: Levels, size: tuple[int, int], *, jpeg: bool = False) -> Facts:
    values, content = levels.values, levels.content if levels.content.size else np.zeros(1)
    low, high = float(content.min()), float(content.max())
    if levels.scale:
        blank = low == high and (high == 0 or (high > 255 and float(np.log2(high + 1)).is_integer()))
        low, high = own_range(content)
    else:
        blank = high <= levels.white / 255 or low >= levels.white * 254 / 255
        values = levels.eight_bit(0, 0)
    if values.ndim == 3 and (values[::8, ::8] == values[::8, ::8, :1]).all():
        values = values[..., 0] if (values == values[..., :1]).all() else values
    picture = digest_of(f"{size}{digest_of(np.ascontiguousarray(values).data)}".encode())
    return Facts(picture, *size, scale=levels.scale, low=low, high=high, shortcut=jpeg, blank=blank)


def scan_files(home: Home, folder: Path, paths: Sequence[str]) -> list[Seen]:
    found: list[Seen] = []
    with content_cache(home) as cache:
        for chunk in in_order(partial(_scan_chunk, home, folder, cache), chunks(paths, _FILES_A_TASK)):
            progress.report("Reading images", len(found), len(paths))
            found += chunk
    return with_issuers(home, found)


def with_issuers(home: Home, found: list[Seen]) -> list[Seen]:
    """With another patient wherever two hospitals have used one ID."""
    patients = patients_by_issuer(home, (each.header.links for each in found if each.header))

    def placed(seen: Seen) -> Seen:
        header = seen.header
        if not (header and (patient := patients.get((header.links.patient, header.links.issuer)))):
            return seen
        own = msgspec.structs.replace(header, columns=header.columns | {"patient": patient})
        return msgspec.structs.replace(seen, header=own)

    return list(map(placed, found)) if patients else found


def known_facts(home: Home, digests: Iterable[str]) -> list[Facts | None]:
    """Of the files that were scanned before."""
    with content_cache(home) as cache:
        return [_cached(cache, digest) for digest in digests]


def _cached(cache: ContentCache, digest: str) -> Facts | None:
    return msgspec.json.decode(known, type=Facts) if (known := cache.get(digest, _PIPELINE)) else None


def is_document(name: str) -> bool:
    return (
        name.lower().endswith(_DOCUMENT_SUFFIXES) or name.lower() in _DOCUMENT_NAMES or name.startswith(".")
    )


def _unusable(file: str, cause: str, rest: str) -> Skipped:
    name = file.rpartition("/")[2].lower()
    if name.endswith(ARCHIVE_SUFFIXES):
        return Skipped.unreadable(file, "An archive inside the set", ". Unpack it, or add it as a set.")
    if is_document(name):
        return Skipped(file, "Not an image.", Fate.NOT_AN_IMAGE)
    return Skipped.unreadable(file, cause, rest)


def _scan_chunk(home: Home, folder: Path, cache: ContentCache, paths: Sequence[str]) -> list[Seen]:
    fresh: CacheEntries = []
    found = [_scan_file(home, folder, path, cache, fresh) for path in paths]
    cache.put(fresh)
    return found


def _scan_file(home: Home, folder: Path, path: str, cache: ContentCache, fresh: CacheEntries) -> Seen:
    file, header = display_name(path), None
    try:
        data = read_file(folder / path)
        digest = digest_of(data)
        if is_dicom(data):
            from .dicom.headers import read_header

            if (header := read_header(data, home)).links.rank is None:
                return Seen(file, os.fsencode(path), digest, header=header)
        if not (facts := _cached(cache, digest)):
            facts = facts_of(data, digest)
            fresh.append((digest, _PIPELINE, msgspec.json.encode(facts)))
        return Seen(file, os.fsencode(path), digest, facts, header)
    except UnreadableImageError as error:
        return Seen(file, header=header, fault=_unusable(file, error.cause, error.rest))
    except OSError as error:
        return Seen(
            file, fault=_unusable(file, "Cannot be read", f" ({error.strerror}). Check its permissions.")
        )


def facts_of(data: bytes, digest: str) -> Facts:
    levels, size = decode(data, at_least=recent.WORKING_SIZE)
    facts = inspect_picture(levels, size, jpeg=data.startswith(b"\xff\xd8"))
    if size[0] * size[1] >= recent.WORTH_KEEPING_FROM and not levels.scale:
        key = digest, facts.shortcut, facts.low, facts.high
        recent.remember(key, Image.fromarray(levels.eight_bit(0, 0)))
    return facts
