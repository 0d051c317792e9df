"""Small things that all stored files share: IDs, times, hashes, locks and whole writes."""

import hashlib
import os
import secrets
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from .errors import FROM_A_BACKUP, DamagedError

SHIPPED = Path(__file__).resolve().parent.parent / "data"


def new_id() -> str:
    # The leading letter keeps a spreadsheet or a shell from reading it as a number.
    return secrets.choice("abcdf") + secrets.token_hex(5)


def now() -> datetime:
    """UTC, without a zone, as DuckDB's TIMESTAMP holds it."""
    return datetime.now(UTC).replace(tzinfo=None)


def digest_of(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def is_held(lock: Path) -> bool:
    """Whether a living process holds this lock. The system releases it however the process ends."""
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def read_state[Value](path: Path, kind: type[Value]) -> Value | None:
    """One of the workspace's small JSON files. None if it was never written."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise DamagedError(
            f"The workspace's file {path.name} is damaged. {FROM_A_BACKUP}, and copy that file back from there."
        ) from error


def write_whole(path: Path, content: bytes) -> None:
    """Write so that a crash leaves the old file or the new one, never a part."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with partial.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
