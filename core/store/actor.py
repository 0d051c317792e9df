"""Who is acting, and what they may do."""

import getpass
from dataclasses import dataclass
from enum import StrEnum


class Right(StrEnum):
    """Each value finishes the sentence "You may"."""

    RUN_CHECKS = "run checks"
    DECIDE = "record findings and decisions"
    ISSUE_REPORTS = "issue reports"
    MANAGE_DATA = "change sets and models"
    MANAGE_PLANS = "change plans"


@dataclass(frozen=True)
class Actor:
    name: str
    """As the trail records it."""
    rights: frozenset[Right] = frozenset(Right)


def system_user() -> Actor:
    try:
        return Actor(getpass.getuser())
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return Actor("unnamed system user")
