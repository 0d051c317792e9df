"""Who is acting, and what they may do."""

import getpass
from dataclasses import dataclass
from enum import StrEnum


class Right(StrEnum):
    """Each value finishes the sentence "You may"."""

    READ = "read the records, tables or images"
    GRADE = "grade cases"
    EXPORT = "export tables or images"
    RUN_CHECKS = "run checks"
    DECIDE = "record findings and decisions"
    ISSUE_REPORTS = "issue or approve reports"
    MANAGE_DATA = "change sets and models"
    MANAGE_PLANS = "change plans"
    MANAGE_PEOPLE = "change people's roles"


class Role(StrEnum):
    NONE = "none"
    GRADER = "grader"
    VIEWER = "viewer"
    REVIEWER = "reviewer"
    ADMINISTRATOR = "administrator"

    @property
    def rights(self) -> frozenset[Right]:
        managing = {Right.MANAGE_DATA, Right.MANAGE_PLANS, Right.MANAGE_PEOPLE}
        return frozenset(
            {
                Role.NONE: set[Right](),
                Role.GRADER: {Right.GRADE},
                Role.VIEWER: {Right.READ},
                Role.REVIEWER: set(Right) - managing,
                Role.ADMINISTRATOR: set(Right),
            }[self]
        )

    @property
    def label(self) -> str:
        return "No access" if self is Role.NONE else self.capitalize()


@dataclass(frozen=True)
class Actor:
    name: str
    """As the trail records it."""
    rights: frozenset[Right] = frozenset(Right)
    is_person: bool = False
    """Whether a sign-in vouches for the name. A token or a machine's account may be shared."""

    def is_called(self, name: str) -> bool:
        return name.casefold() == self.name.casefold()


def system_user() -> Actor:
    try:
        return Actor(getpass.getuser())
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return Actor("unnamed system user")
