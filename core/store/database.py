"""The DuckDB history. An open file shuts out every other process, so each operation locks, opens and closes."""

import errno
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

import duckdb
import msgspec
from filelock import FileLock, Timeout

from ..errors import FROM_A_BACKUP, DamagedError, InputError, TemporaryError
from ..files import SHIPPED
from ..home import Home

Connection = duckdb.DuckDBPyConnection
HISTORY = "history.duckdb"
HEAD = "trail.head"
"""The latest hash, kept outside the database: without it, cutting off the trail's end would leave no trace."""
RESTORING = "restoring"
"""Exists while a backup's files are moved in, and lists them."""
MIGRATIONS = SHIPPED / "migrations"

_CONFIG: dict[str, str | bool | int | float | list[str]] = {
    "storage_compatibility_version": "v1.4.0",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "threads": 1,
}
_STORAGE_ERRORS = (
    duckdb.Error,
    duckdb.IOException,
    duckdb.TransactionException,
    duckdb.FatalException,
    duckdb.SerializationException,
)


def history_lock(home: Home) -> FileLock:
    return FileLock(home / "history.lock", timeout=120, is_singleton=True)


@contextmanager
def transaction(home: Home) -> Iterator[Connection]:
    """A connection whose changes are kept together, or not at all."""
    path = home / HISTORY
    try:
        with history_lock(home):
            if (home / RESTORING).exists():
                raise InputError(
                    f"A restore into {home.path} was interrupted. Run 'shiftwatch restore' again."
                )
            if not path.exists():
                if (home / HEAD).exists():
                    raise damaged_history("is missing")
                _create(path)
            with _opened(path) as connection:
                migrate(connection)
                connection.begin()
                yield connection
                connection.commit()
    except Timeout as error:
        raise TemporaryError(
            f"{path} has been busy for two minutes. Try again when other work has ended."
        ) from error
    except msgspec.DecodeError as error:
        raise damaged_history("holds a record that cannot be read") from error
    except duckdb.Error as error:
        if type(error) not in _STORAGE_ERRORS:
            raise
        # DuckDB gives the system's words but not its number, and has no type for a corrupt file.
        if "set lock" in str(error):
            raise TemporaryError(f"Another program has {path} open. Close it, and try again.") from error
        if any(words in str(error) for words in map(os.strerror, errno.errorcode)):
            raise OSError(None, str(error).splitlines()[0], str(path)) from error
        raise damaged_history("is damaged") from error


@lru_cache(maxsize=2)
def _engine(folder: Path) -> Connection:
    """It holds no file and no data, and is kept because starting one takes ten times as long as a query."""
    return duckdb.connect(config=_CONFIG | {"temp_directory": str(folder / f"{HISTORY}.tmp")})


@contextmanager
def _opened(path: Path) -> Iterator[Connection]:
    """Only under the history's lock, and one at a time."""
    engine, quoted = _engine(path.parent), str(path).replace("'", "''")
    try:
        engine.execute(f"ATTACH '{quoted}' AS history")
        with closing(engine.cursor()) as connection:
            yield connection.execute("USE history")
    finally:
        try:
            engine.execute("DETACH history")
        except duckdb.Error:  # What was committed is in the log, but the engine may be unfit for more.
            engine.close()
            _engine.cache_clear()


def damaged_history(fault: str) -> DamagedError:
    return DamagedError(
        f"The workspace's history ({HISTORY}) {fault}. {FROM_A_BACKUP}, and work on from there. Without a backup, "
        f"move {HISTORY} and {HEAD} elsewhere: a new history begins, with the sets and models but no runs or plans."
    )


def _create(path: Path) -> None:
    """Under another name first: a file whose creation was killed would never open again."""
    partial = path.with_name("new.duckdb")
    for left in (*path.parent.glob("new.duckdb*"), *path.parent.glob(f"{HISTORY}.wal")):
        left.unlink()
    with _opened(partial) as connection:
        connection.execute("CREATE TABLE schema_version AS SELECT 0 AS version")
    partial.replace(path)


def check_version(connection: Connection) -> int:
    match connection.execute("SELECT version FROM schema_version").fetchall():
        case [(int(version),)]:
            pass
        case _:
            raise damaged_history("does not say which format it has")
    if version > (known := len(list(MIGRATIONS.glob("*.sql")))):
        raise InputError(
            f"This workspace was written by a newer Shiftwatch (format {version}; this one reads up to "
            f"{known}). It was left untouched. Upgrade Shiftwatch to open it."
        )
    return version


def migrate(connection: Connection) -> None:
    """Apply the numbered scripts that the file has not had, each with its version number or not at all."""
    scripts, version = sorted(MIGRATIONS.glob("*.sql")), check_version(connection)
    for number, script in enumerate(scripts[version:], version + 1):
        connection.begin()
        connection.execute(script.read_text())
        connection.execute("UPDATE schema_version SET version = ?", [number])
        connection.commit()
