"""How to judge a model, and what that makes of each label. Plain values, as they are stored as JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from ...wording import group_name


@dataclass(frozen=True)
class Task:
    """How to judge the model. Without any choice, two classes give a yes-or-no task and more do not."""

    positive: list[str] = field(default_factory=list)
    """The classes that count as positive."""
    positive_from: float | None = None
    """Or, for grades, the lowest that does: 2 for referable retinopathy."""
    threshold: float | None = None
    """The operating point: a score from here up is positive. By default 0.5."""
    negative: list[str] = field(default_factory=list)
    """Labels that count as negative, where that is not evident."""
    unknown: list[str] = field(default_factory=list)
    """Labels that say nothing, so that their images are left out."""


class Meaning(StrEnum):
    POSITIVE = "positive"
    NEGATIVE = "negative"
    UNKNOWN = "unknown"
    CLASS = "a class"
    """In a task with more than two classes and no cut between them."""


@dataclass(frozen=True)
class LabelValue:
    """One thing that the label column says. A cell may say several."""

    name: str
    images: int
    meaning: Meaning
    doubt: str = ""
    """Why a person must confirm the meaning. It continues a sentence that starts with the name."""


Names = str | int | Sequence[str | int]
"""One label, or several."""


def task_of(
    positive: Names,
    positive_from: float | None,
    threshold: float | None,
    negative: Names = (),
    unknown: Names = (),
) -> Task:
    def listed(names: Names) -> list[str]:
        return [
            group_name(name)
            for name in (names if isinstance(names, Iterable) and not isinstance(names, str) else [names])
        ]

    return Task(listed(positive), positive_from, threshold, listed(negative), listed(unknown))
