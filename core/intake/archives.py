"""Unpack ZIP and tar archives, and write uploaded files, so that nothing lands outside the target folder."""

import errno
import lzma
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

from .. import progress
from ..cases import limits
from ..cases.accounting import Skipped
from ..errors import InputError
from .listing import check_file_count, display_name

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".npz")
ARCHIVE_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    NotImplementedError,
)
_NAME_CLASHES = (errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG)


class Entry(NamedTuple):
    name: str
    content: IO[bytes] | None
    """None for a link or a device."""


def unpack(archive: Path, folder: Path) -> list[Skipped]:
    """Write the archive's files under `folder` and return the entries that were left out."""
    skipped = []
    try:
        entries = _zip_entries(archive, folder) if _is_zip(archive) else _tar_entries(archive, folder)
        for entry, done, total in entries:
            progress.report("Unpacking", done, total)
            skipped += write_entry(entry, folder)
    except (*ARCHIVE_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(
            f"{archive.name} is not a complete ZIP, tar or MedMNIST .npz file. "
            "Download or create it again, or give the folder of images instead."
        ) from error
    return skipped


def write_entry(entry: Entry, folder: Path) -> list[Skipped]:
    def left_out(cause: str, advice: str) -> list[Skipped]:
        return [Skipped.unreadable(display_name(entry.name), cause, f". {advice}")]

    parts = [part for part in re.split(r"[\\/]", entry.name) if part not in ("", ".")]
    if not parts or ".." in parts or any(re.match(r"[A-Za-z]:", part) for part in parts):
        return left_out("Its path leads outside the archive", "Pack it again with relative paths.")
    if entry.content is None:
        return left_out("A link or a device, not a file", "Pack the file itself.")
    if len(parts) > limits.FOLDER_DEPTH + 1:
        raise InputError(
            f"{parts[0]} has folders nested more than {limits.FOLDER_DEPTH} deep, which is the limit. "
            "Pack the images again with fewer levels."
        )
    target = folder.joinpath(*parts)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with entry.content, target.open("xb") as copy:
            shutil.copyfileobj(entry.content, copy, 2**20)
    except OSError as error:
        if error.errno not in _NAME_CLASHES:
            raise
        return left_out("Its name is too long or is taken by another entry", "Rename it.")
    return []


def _is_zip(archive: Path) -> bool:
    with archive.open("rb") as stream:
        return stream.read(2) == b"PK"


def _open_zip(archive: Path) -> zipfile.ZipFile:
    try:
        # macOS and Linux write UTF-8 names without setting the flag that says so.
        return zipfile.ZipFile(archive, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(archive)


def _zip_entries(archive: Path, folder: Path) -> Iterator[tuple[Entry, int, int]]:
    with _open_zip(archive) as packed:
        members = [member for member in packed.infolist() if not member.filename.endswith(("/", "\\"))]
        _check_size(archive, len(members), sum(member.file_size for member in members), _free(folder))
        if any(member.flag_bits & 1 for member in members):
            raise InputError(f"{archive.name} is protected by a password. Unpack it and add the folder.")
        for done, member in enumerate(members):
            content = None if stat.S_ISLNK(member.external_attr >> 16) else packed.open(member)
            yield Entry(member.filename, content), done, len(members)


class _ModestHeader(tarfile.TarInfo):
    """tarfile reads a long name or an extended header into memory whole, before any size is checked."""

    def _proc_member(self, archive: tarfile.TarFile) -> tarfile.TarInfo:
        if self.size > limits.MEGABYTE and not self.isfile():
            raise tarfile.ReadError("an entry's header is too large")
        return super()._proc_member(archive)  # type: ignore[misc]


def _tar_entries(archive: Path, folder: Path) -> Iterator[tuple[Entry, int, int]]:
    free, unpacked, packed_bytes = _free(folder), 0, archive.stat().st_size
    with archive.open("rb") as stream, tarfile.open(fileobj=stream, tarinfo=_ModestHeader) as packed:
        for files, member in enumerate(packed, 1):
            unpacked += member.size
            _check_size(archive, files, unpacked, free)
            if not member.isdir():
                content = packed.extractfile(member) if member.isfile() else None
                yield Entry(member.name, content), stream.tell(), packed_bytes


def _free(folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.disk_usage(folder).free


def _check_size(archive: Path, files: int, unpacked: int, free: int) -> None:
    check_file_count(files, archive.name)
    plausible = max(limits.UNPACKED_RATIO_FROM, limits.UNPACKED_RATIO * archive.stat().st_size)
    if unpacked > min(plausible, limits.UNPACKED_BYTES):
        raise InputError(
            f"{archive.name} unpacks to {unpacked / limits.GIGABYTE:,.1f} GB or more. The limit is "
            f"{limits.UNPACKED_RATIO} times an archive's size, and {limits.UNPACKED_BYTES // limits.GIGABYTE:,} "
            "GB in all. If it really holds images, unpack it yourself and add the folder."
        )
    if unpacked > free:
        raise InputError(
            f"{archive.name} unpacks to {unpacked / limits.GIGABYTE:,.1f} GB or more, but the workspace's "
            f"disk has {free / limits.GIGABYTE:,.1f} GB free. Free some space and try again."
        )
