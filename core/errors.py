class InputError(ValueError):
    """Something the user can put right. The message names the thing, the cause and the next step."""


class UnreadableImageError(Exception):
    """One file cannot be used. The message is the reason shown beside its name."""


def explain(error: InputError | OSError) -> str:
    """The message for a failure that is the user's or the machine's, not the program's."""
    if isinstance(error, InputError):
        return str(error)
    place = f" ({error.filename})" if error.filename else ""
    return (
        f"A file could not be read or written{place}: {error.strerror or error}. "
        "Check the free disk space and the permissions, then try again."
    )
