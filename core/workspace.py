"""Where Shiftwatch keeps things, and the key that turns patient IDs into pseudonyms."""

import hmac
import os
import re
import secrets
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

SHIPPED = Path(__file__).resolve().parent.parent / "data"

_PSEUDONYM = re.compile(r"anon-[0-9a-f]{20}")


def home() -> Path:
    """The workspace folder, created on first use and closed to other users."""
    folder = Path(os.environ.get("SHIFTWATCH_HOME") or user_data_path("shiftwatch")).expanduser().absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)
    return folder


def subfolder(name: str) -> Path:
    folder = home() / name
    folder.mkdir(exist_ok=True)
    return folder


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
    """A random value that stays the same for the life of the workspace."""
    return _secret_at(home() / name)


@cache
def _secret_at(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write_whole(path, secrets.token_urlsafe(32).encode())
        return path.read_text().strip()


def pseudonyms(identifiers: list[str]) -> list[str]:
    """Keyed hashes of patient IDs. A pseudonym maps to itself, so table and DICOM IDs meet."""
    key = secret("patient.key").encode()
    return [
        name
        if _PSEUDONYM.fullmatch(name)
        else "anon-" + hmac.digest(key, name.strip().casefold().encode(), "sha256").hex()[:20]
        for name in identifiers
    ]
