"""A whole workspace as one ZIP file."""

import os
import shutil
import sqlite3
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO

import duckdb

from .. import progress
from ..cache import CACHE, content_cache
from ..errors import InputError
from ..files import new_id, write_whole
from ..home import Home, Scratch
from ..intake.archives import ARCHIVE_DAMAGE
from .database import HISTORY, RESTORING, check_version, history_lock, transaction
from .exports import Exported
from .sets import SetChanged
from .verification import check_workspace
from .workspace import Workspace

_PASSING = ("scratch", "jobs")


def _kept_files(top: Path) -> list[Path]:
    return [
        path
        for entry in sorted(top.iterdir())
        if entry.name not in _PASSING and entry.suffix != ".lock" and not entry.name.startswith(CACHE)
        for path in (sorted(entry.rglob("*")) if entry.is_dir() else [entry])
        if path.is_file()
    ]


def back_up(workspace: Workspace, target: Path) -> None:
    """Folders that were added in place are not copied, but their features are."""
    workspace.require(SetChanged)  # A backup holds every set.
    home = workspace.home
    if target.exists() or target.resolve().is_relative_to(home.path.resolve()):
        raise InputError(f"{target} exists already or lies in the workspace. Name a new file elsewhere.")
    with (
        _named_when_whole(target) as stream,
        zipfile.ZipFile(
            stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
        ) as archive,
    ):
        with workspace.folders_lock():
            check_workspace(workspace)
            with suppress(OSError):  # A full disk is a reason for a backup.
                workspace.record(Exported(new_id(), "Exported a backup of the whole workspace", None))
            with history_lock(home):
                with transaction(home):  # Opening and closing folds any log into the file.
                    pass
                for path in (path for path in _kept_files(home.path) if path.parent == home.path):
                    _pack(home, archive, path)
            files = [path for path in _kept_files(home.path) if path.parent != home.path]
            for done, path in enumerate(files):
                progress.report("Backing up", done, len(files))
                _pack(home, archive, path)
        with Scratch(home) as scratch:
            with content_cache(home) as cache, closing(sqlite3.connect(scratch / CACHE)) as copy:
                cache.copy_to(copy)
            archive.write(scratch / CACHE, CACHE)


def _pack(home: Home, archive: zipfile.ZipFile, path: Path) -> None:
    """A ZIP file's names are Unicode. Any other name goes, as bytes, in its entry's comment."""
    name = os.fsencode(path.relative_to(home.path).as_posix())
    archive.write(path, text := name.decode(errors="replace"))
    if text.encode() != name:
        archive.infolist()[-1].comment = name


@contextmanager
def _named_when_whole(target: Path) -> Iterator[IO[bytes]]:
    """A file without a name goes with its process. Where the disk has none, an unfinished one is in plain sight."""
    unfinished, nameless = target.with_name(f"{target.name}.unfinished"), None
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            nameless = os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    try:
        # Closed to others from the start, as the workspace is.
        file = nameless or os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        with os.fdopen(file, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(file)
            if nameless:  # Only with a descriptor does Python follow the link.
                os.link(f"/proc/self/fd/{file}", target, src_dir_fd=file, follow_symlinks=True)
        if not nameless:
            unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def restore(workspace: Workspace, backup: Path) -> None:
    """Into a workspace that holds nothing yet, so that no record is ever overwritten."""
    workspace.require(SetChanged)
    home = workspace.home
    with workspace.folders_lock(), history_lock(home):
        _undo_an_interrupted_restore(home)
        if _holds_anything(home):
            raise InputError(
                f"The workspace {home.path} is in use. Set SHIFTWATCH_HOME to a new folder, and restore there."
            )
        with Scratch(home) as scratch:
            _unpack(backup, scratch)
            for left in (*home.path.glob(f"{CACHE}*"), *home.path.glob(f"{HISTORY}*")):
                left.unlink()
            entries = sorted(scratch.iterdir())
            write_whole(home / RESTORING, b"\0".join(os.fsencode(entry.name) for entry in entries))
            for entry in entries:
                entry.replace(home / entry.name)
            (home / RESTORING).unlink()


def _unpack(backup: Path, folder: Path) -> None:
    """Without the limits on a user's archive: whatever a workspace could hold must come back."""
    try:
        with zipfile.ZipFile(backup) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            if (size := sum(member.file_size for member in members)) > shutil.disk_usage(folder).free:
                raise InputError(f"{backup.name} needs {size / 1e9:,.1f} GB. Free some space and try again.")
            archive.getinfo(HISTORY)
            for done, member in enumerate(members):
                progress.report("Unpacking", done, len(members))
                path = folder / (os.fsdecode(member.comment) or member.filename)
                if not path.resolve().is_relative_to(folder.resolve()) or member.flag_bits & 1:
                    raise zipfile.BadZipFile
                path.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, path.open("wb") as copy:
                    shutil.copyfileobj(packed, copy, 2**20)
        with closing(duckdb.connect(folder / HISTORY, read_only=True)) as connection:
            check_version(connection)
    except (*ARCHIVE_DAMAGE, KeyError, UnicodeError, duckdb.Error) as error:
        raise InputError(
            f"{backup.name} is not a Shiftwatch backup, or it is damaged. Give another file that "
            "'shiftwatch backup' wrote."
        ) from error


def _undo_an_interrupted_restore(home: Home) -> None:
    if (note := home / RESTORING).exists():
        names = note.read_bytes().split(b"\0")
        for entry in home.path.iterdir():
            if os.fsencode(entry.name) in names:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        note.unlink()


def _holds_anything(home: Home) -> bool:
    if not (home / HISTORY).exists():
        return any(path.parent != home.path for path in _kept_files(home.path))
    with transaction(home) as connection:
        return bool(connection.execute("SELECT 1 FROM trail LIMIT 1").fetchone())
