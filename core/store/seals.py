"""Seals tie a stored folder to the trail. They hash stored bytes, so no later release can change one.

A folder's `contents.json` lists the hashes of its files beside a random salt, and the trail holds one hash of that
file and the description. The salt is deleted with the folder, so the seal then confirms no guess at what it held.
"""

import hashlib
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

import msgspec

from ..files import file_hash, write_whole
from ..home import Home
from .database import HEAD, HISTORY, history_lock, transaction

DESCRIPTION, CONTENTS = "description.json", "contents.json"
_SLOW_TO_HASH = 10_000_000

Stamp = tuple[int, int, int, int]


@dataclass(frozen=True)
class _Contents:
    salt: str
    files: dict[str, str]


def stamp_of(path: str | Path) -> Stamp | None:
    """Changes whenever the file is written or replaced. None if it is out of reach."""
    try:
        found = os.stat(path)  # noqa: PTH116 - twice as fast, for every file of a set
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino


def file_digest(path: Path) -> str | None:
    if (stamp := stamp_of(path)) is None:
        return None
    return (_digest if stamp[0] > _SLOW_TO_HASH else _digest.__wrapped__)(path, stamp)


@lru_cache(maxsize=64)
def _digest(path: Path, stamp: Stamp) -> str:
    return file_hash(path)


def list_contents(folder: Path, files: Iterable[Path]) -> None:
    digests = {quote(os.fsencode(path.relative_to(folder))): str(file_digest(path)) for path in files}
    write_whole(folder / CONTENTS, msgspec.json.encode(_Contents(secrets.token_hex(16), digests)))


def seal_of(folder: Path, description: bytes) -> str:
    return hashlib.sha256(hashlib.sha256((folder / CONTENTS).read_bytes()).digest() + description).hexdigest()


def altered_file(folder: Path) -> Path | None:
    """The first that is not as the folder's contents list it."""
    for name, digest in msgspec.json.decode((folder / CONTENTS).read_bytes(), type=_Contents).files.items():
        if file_digest(path := folder / os.fsdecode(unquote_to_bytes(name))) != digest:
            return path
    return None


def latest_records(home: Home, kind: str) -> dict[str, dict[str, Any]]:
    """By subject, what the trail last said of each thing of this kind that has not been deleted."""
    with history_lock(home):
        head = b""
        with suppress(FileNotFoundError):
            head = (home / HEAD).read_bytes()
        return _latest(kind, home, head, stamp_of(home / HISTORY), stamp_of(home / f"{HISTORY}.wal"))


@lru_cache(maxsize=16)
def _latest(kind: str, home: Home, *state_of_the_history: object) -> dict[str, dict[str, Any]]:
    query = "SELECT subject, arg_max(value, number) FROM trail WHERE kind = ? GROUP BY subject"
    with transaction(home) as connection:
        rows = connection.execute(query, [kind]).fetchall()
        return {key: msgspec.json.decode(value, type=dict) for key, value in rows if value != "null"}
