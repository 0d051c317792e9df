"""What was computed from an image, found again by the image's content and the pipeline that made it.

SQLite rather than DuckDB: many processes write at once, and deleted rows are overwritten.
"""

import errno
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from filelock import FileLock

from .errors import DamagedError, TemporaryError
from .home import Home

CACHE = "features.sqlite"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS computed (
    digest TEXT NOT NULL, pipeline TEXT NOT NULL, value BLOB NOT NULL, PRIMARY KEY (digest, pipeline)
)"""


class ContentCache:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()

    def get(self, digest: str, pipeline: str) -> bytes | None:
        query = "SELECT value FROM computed WHERE digest = ? AND pipeline = ?"
        with self._lock:
            found = self._connection.execute(query, (digest, pipeline)).fetchone()
        return found[0] if found else None

    def put(self, entries: Iterable[tuple[str, str, bytes]]) -> None:
        """Store (digest, pipeline, value) entries."""
        with self._lock, self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO computed VALUES (?, ?, ?)", entries)

    def copy_to(self, other: sqlite3.Connection) -> None:
        self._connection.backup(other)

    def digests(self) -> set[str]:
        return {digest for (digest,) in self._connection.execute("SELECT DISTINCT digest FROM computed")}

    def forget(self, digests: Iterable[str]) -> None:
        with self._connection:
            self._connection.executemany("DELETE FROM computed WHERE digest = ?", ((d,) for d in digests))
        self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def content_cache(home: Home) -> Iterator[ContentCache]:
    path = home / CACHE
    try:
        with closing(sqlite3.connect(path, timeout=60, check_same_thread=False)) as connection:
            # Switching to WAL ignores the busy timeout, so first openers take turns.
            with FileLock(path.with_suffix(".lock")):
                connection.execute("PRAGMA journal_mode = WAL")
                connection.execute(_SCHEMA)
            # For every write, since a page that splits would otherwise keep a copy of the rows that left it.
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA synchronous = NORMAL")
            yield ContentCache(connection)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
            raise OSError(errno.ENOSPC, str(error), str(path)) from error
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise DamagedError(
                f"The cache {path} is damaged. Delete it: what it held is computed again from the images."
            ) from error
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise TemporaryError(f"{path} is busy. Try again when other work has ended.") from error
        raise OSError(None, f"{error}; this cache is safe to delete", str(path)) from error
