import errno
import os
import socket
import ssl
import threading
from collections.abc import Iterator

_on_screen = threading.Event()
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_NETWORK_FAULTS = {
    socket.gaierror: "the server's name was not found, so this machine may be offline",
    ssl.SSLError: "no secure connection could be made, as happens behind some proxies",
    TimeoutError: "the server did not answer in time",
    ConnectionRefusedError: "the connection was refused",
    PermissionError: "the file may not be written",
}
FROM_A_BACKUP = "Set SHIFTWATCH_HOME to a new folder, run 'shiftwatch restore' with your latest backup"


class InputError(ValueError):
    """Something the user can put right. The message names the thing, the cause and the next step.

    Where that step differs by interface, `in_code` gives it for a command or Python, and `on_screen` for the dashboard.
    """

    def __init__(self, message: str = "", *, in_code: str = "", on_screen: str = "") -> None:
        super().__init__(f"{message} {in_code}".rstrip())
        self.for_the_screen = f"{message} {on_screen}".rstrip()


class WeightsError(InputError):
    """Pretrained weights are missing or damaged. That is no fault of a batch, so none may be judged without them."""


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


def why_not_downloaded(error: BaseException) -> str:
    """In plain words. HTTP clients wrap the system's error in their own, so the whole chain is searched."""
    for each in _chain(error):
        if status := getattr(getattr(each, "response", None), "status_code", None) or getattr(
            each, "status", None
        ):
            return f"the server refused, with status {status}"
        if isinstance(each, OSError) and _is_disk_full(each):
            return "the disk is full"
        if reason := next((words for kind, words in _NETWORK_FAULTS.items() if isinstance(each, kind)), ""):
            return reason
    return "the connection failed or broke off"


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def speak_of_screens() -> None:
    """From now on, this process explains failures to people at the dashboard."""
    _on_screen.set()


def is_temporary(error: InputError | OSError) -> bool:
    return isinstance(error, TemporaryError) or (isinstance(error, OSError) and _is_disk_full(error))


def _is_disk_full(error: OSError) -> bool:
    # DuckDB and Arrow give the system's words, but not its number.
    return error.errno in _NO_ROOM or any(os.strerror(number) in str(error) for number in _NO_ROOM)


def explain(error: InputError | OSError) -> str:
    """The message for a failure that is the user's or the machine's, not the program's."""
    if isinstance(error, InputError) and _on_screen.is_set():
        return error.for_the_screen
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
