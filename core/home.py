"""The workspace's folder: its scratch space, its secrets, and the key that turns patient IDs into pseudonyms."""

import hmac
import re
import secrets
import shutil
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from .environment import setting
from .errors import FROM_A_BACKUP, DamagedError
from .files import is_held, new_id, write_whole

PATIENT_KEY = "patient.key"

_SECRET = re.compile(rb"[ -~]{16,}")


@dataclass(frozen=True)
class Home:
    """All of a workspace that reading images needs. `store.Workspace` adds the records."""

    path: Path

    @classmethod
    def at(cls, path: Path | None = None) -> "Home":
        """By default where the environment says. It is created on first use, and closed to other users."""
        folder = Path(path or setting("HOME") or user_data_path("shiftwatch")).expanduser().absolute()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
        return cls(folder)

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def subfolder(self, name: str) -> Path:
        (self / name).mkdir(exist_ok=True)
        return self / name

    def is_nearly_full(self) -> bool:
        return shutil.disk_usage(self.path).free < 100e6

    def sweep_scratch(self) -> None:
        """Remove what killed processes left."""
        for left in self.subfolder("scratch").iterdir():
            if left.is_dir() and not is_held(left.with_suffix(".lock")):
                _remove_scratch(left, FileLock(left.with_suffix(".lock")))

    def secret(self, name: str) -> str:
        """A random value that stays the same for good. One for signing in is renewed if it is damaged."""
        if value := read_secret(path := self / name):
            return value
        with FileLock(path.with_suffix(".lock")):
            if not read_secret(path):
                if name == PATIENT_KEY and path.exists():
                    raise DamagedError(
                        f"{path} is damaged. {FROM_A_BACKUP}, and copy that file back from there."
                    )
                write_whole(path, secrets.token_urlsafe(32).encode())
            return read_secret(path)

    def pseudonyms(self, identifiers: Iterable[str]) -> list[str]:
        return list(map(self.pseudonymiser(), identifiers))

    def pseudonymiser(self) -> Callable[[str], str]:
        """Gives keyed hashes of patient IDs. A pseudonym maps to itself, so table and DICOM IDs meet."""
        key = self.secret(PATIENT_KEY).encode()
        return lambda name: (
            name
            if is_pseudonym(name)
            else "anon-" + hmac.digest(key, name.strip().casefold().encode(), "sha256").hex()[:20]
        )


class Scratch:
    """A folder in the workspace that goes when nothing refers to it, or after its process was killed."""

    def __init__(self, home: Home) -> None:
        home.sweep_scratch()
        self.folder = home.subfolder("scratch") / new_id()
        lock = FileLock(self.folder.with_suffix(".lock"), thread_local=False)
        lock.acquire()
        self.folder.mkdir()
        self.remove = weakref.finalize(self, _remove_scratch, self.folder, lock)

    def __enter__(self) -> Path:
        return self.folder

    def __exit__(self, *failure: object) -> None:
        self.remove()


def _remove_scratch(folder: Path, lock: FileLock) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    lock.release()
    Path(lock.lock_file).unlink(missing_ok=True)


def read_secret(path: Path) -> str:
    """Empty if the file is missing or damaged."""
    value = path.read_bytes().strip() if path.exists() else b""
    return value.decode() if _SECRET.fullmatch(value) else ""


def is_pseudonym(name: str) -> bool:
    return bool(re.fullmatch(r"anon-[0-9a-f]{20}", name))
