import errno
import os

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
FROM_A_BACKUP = "Set SHIFTWATCH_HOME to a new folder, run 'shiftwatch restore' with your latest backup"


class InputError(ValueError):
    """Something the user can put right. The message names the thing, the cause and the next step."""


class DamagedError(OSError):
    """Something stored is not as it was written. The message says what, and how to get it back.

    Not an InputError, which work may note and pass over: no result may rest on what is damaged.
    """


class TemporaryError(OSError):
    """A passing fault, such as a busy database or a network that is down. The same request may work later."""


class UnreadableImageError(Exception):
    """One file cannot be used. `cause + rest` is the reason shown beside its name.

    The history counts files by `cause`, so only `rest` may quote the file.
    """

    def __init__(self, cause: str, rest: str) -> None:
        super().__init__(cause, rest)
        self.cause, self.rest = cause, rest

    def __str__(self) -> str:
        return self.cause + self.rest


def is_temporary(error: InputError | OSError) -> bool:
    return isinstance(error, TemporaryError) or (isinstance(error, OSError) and _is_disk_full(error))


def _is_disk_full(error: OSError) -> bool:
    # DuckDB and Arrow give the system's words, but not its number.
    return error.errno in _NO_ROOM or any(os.strerror(number) in str(error) for number in _NO_ROOM)


def explain(error: InputError | OSError) -> str:
    """The message for a failure that is the user's or the machine's, not the program's."""
    if isinstance(error, InputError | DamagedError | TemporaryError):
        return str(error)
    place = f" ({error.filename})" if error.filename else ""
    if _is_disk_full(error):
        return (
            f"The disk is full{place}. All that was stored before is intact. Free some space, then try again."
        )
    return (
        f"A file could not be read or written{place}: {error.strerror or error}. "
        "Check the free disk space and the permissions, then try again."
    )
