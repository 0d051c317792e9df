"""What a command's exit status means, for cron and scripts."""

from collections.abc import Iterable

import typer

from ..verdicts import Level

BAD_INPUT = 2
NEEDS_A_PERSON = 3
DAMAGED = 4
TRY_AGAIN = 75
"""EX_TEMPFAIL in sysexits.h."""


def exit_if(asked: bool, levels: Iterable[Level | None]) -> None:
    """For --fail-on-shift."""
    if asked and any(level and level.needs_a_person for level in levels):
        raise typer.Exit(NEEDS_A_PERSON)
