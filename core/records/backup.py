"""A whole workspace as one ZIP file."""

import os
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import duckdb

from .. import progress
from ..cache import CACHE, content_cache
from ..errors import InputError
from ..images.archives import unpack
from ..workspace import Scratch, home
from .database import HISTORY, check_version, check_workspace, history_lock, transaction
from .shelf import shelves_lock

_PASSING = ("scratch", "jobs")


def _kept_files(top: Path) -> list[Path]:
    return [
        path
        for entry in sorted(top.iterdir())
        if entry.name not in _PASSING and entry.suffix != ".lock" and not entry.name.startswith(CACHE)
        for path in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
        if path.is_file()
    ]


def back_up(target: Path) -> None:
    """Folders that were added in place are not copied, but their features are."""
    if target.exists() or target.resolve().is_relative_to(home().resolve()):
        raise InputError(f"{target} exists already or lies in the workspace. Name a new file elsewhere.")
    partial = target.with_name(f".{target.name}.partial")
    try:
        # Closed to others from the start, as the workspace is.
        stream = os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")
        with (
            stream,
            zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            Scratch() as scratch,
        ):
            with shelves_lock():
                with history_lock():
                    check_workspace()  # Opening and closing also folds any log into the file.
                    for path in (path for path in _kept_files(home()) if path.parent == home()):
                        archive.write(path, path.name)
                files = [path for path in _kept_files(home()) if path.parent != home()]
                for done, path in enumerate(files):
                    progress.report("Backing up", done, len(files))
                    archive.write(path, path.relative_to(home()))
            with content_cache() as cache, closing(sqlite3.connect(scratch / CACHE)) as copy:
                cache.copy_to(copy)
            archive.write(scratch / CACHE, CACHE)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def restore(backup: Path) -> None:
    """Into a workspace that holds nothing yet, so that no record is ever overwritten."""
    if _holds_anything():
        raise InputError(
            f"The workspace {home()} is in use. Set SHIFTWATCH_HOME to a new folder, and restore there."
        )
    with Scratch() as scratch:
        if unpack(backup, scratch) or not (scratch / HISTORY).is_file():
            raise InputError(
                f"{backup.name} is not a Shiftwatch backup. Give a file written by 'shiftwatch backup'."
            )
        with closing(duckdb.connect(scratch / HISTORY, read_only=True)) as connection:
            check_version(connection)
        with shelves_lock(), history_lock():
            for left in home().glob(f"{CACHE}*"):
                left.unlink()
            # The history comes last: until it is there, the workspace claims nothing.
            for entry in sorted(scratch.iterdir(), key=lambda entry: entry.name == HISTORY):
                entry.replace(home() / entry.name)


def _holds_anything() -> bool:
    if not (home() / HISTORY).exists():
        return any(path.parent != home() for path in _kept_files(home()))
    with transaction() as connection:
        return bool(connection.execute("SELECT 1 FROM trail LIMIT 1").fetchone())
