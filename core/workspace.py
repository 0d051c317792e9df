"""Where Shiftwatch keeps things, and the key that turns patient IDs into pseudonyms."""

import hmac
import os
import re
import secrets
import shutil
import weakref
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from .errors import FROM_A_BACKUP, DamagedError

SHIPPED = Path(__file__).resolve().parent.parent / "data"
PATIENT_KEY = "patient.key"

_SECRET = re.compile(rb"[ -~]{16,}")


def home() -> Path:
    """The workspace folder, created on first use and closed to other users."""
    folder = Path(os.environ.get("SHIFTWATCH_HOME") or user_data_path("shiftwatch")).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def is_nearly_full() -> bool:
    return shutil.disk_usage(home()).free < 100e6


def subfolder(name: str) -> Path:
    folder = home() / name
    folder.mkdir(exist_ok=True)
    return folder


def new_id() -> str:
    # The leading letter keeps a spreadsheet or a shell from reading it as a number.
    return secrets.choice("abcdf") + secrets.token_hex(5)


def is_held(lock: Path) -> bool:
    """Whether a living process holds this lock. The system releases it however the process ends."""
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


class Scratch:
    """A folder in the workspace that goes when nothing refers to it, or after its process was killed."""

    def __init__(self) -> None:
        sweep_scratch()
        self.folder = subfolder("scratch") / new_id()
        lock = FileLock(self.folder.with_suffix(".lock"), thread_local=False)
        lock.acquire()
        self.folder.mkdir()
        self.remove = weakref.finalize(self, _remove_scratch, self.folder, lock)

    def __enter__(self) -> Path:
        return self.folder

    def __exit__(self, *failure: object) -> None:
        self.remove()


def sweep_scratch() -> None:
    """Remove what killed processes left."""
    for left in subfolder("scratch").iterdir():
        if left.is_dir() and not is_held(left.with_suffix(".lock")):
            _remove_scratch(left, FileLock(left.with_suffix(".lock")))


def _remove_scratch(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)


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


def secret(name: str) -> str:
    """A random value that stays the same for the life of the workspace. One for signing in is renewed if damaged."""
    path = home() / name
    if value := read_secret(path):
        return value
    with FileLock(path.with_suffix(".lock")):
        if not read_secret(path):
            if name == PATIENT_KEY and path.exists():
                raise DamagedError(f"{path} is damaged. {FROM_A_BACKUP}, and copy that file back from there.")
            write_whole(path, secrets.token_urlsafe(32).encode())
        return read_secret(path)


def read_secret(path: Path) -> str:
    """Empty if the file is missing or damaged."""
    value = path.read_bytes().strip() if path.exists() else b""
    return value.decode() if _SECRET.fullmatch(value) else ""


def is_pseudonym(name: str) -> bool:
    return bool(re.fullmatch(r"anon-[0-9a-f]{20}", name))


def pseudonyms(identifiers: list[str]) -> list[str]:
    """Keyed hashes of patient IDs. A pseudonym maps to itself, so table and DICOM IDs meet."""
    key = secret(PATIENT_KEY).encode()
    return [
        name
        if is_pseudonym(name)
        else "anon-" + hmac.digest(key, name.strip().casefold().encode(), "sha256").hex()[:20]
        for name in identifiers
    ]
