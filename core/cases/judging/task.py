"""How to judge a model, and what that makes of each label. Plain values, as they are stored as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from ...wording import class_key, group_name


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
    conditions: list[str] = field(default_factory=list)
    """Where the model looks for several, those to judge, each on its own. By default all."""
    thresholds: dict[str, float] = field(default_factory=dict)
    """By condition, in place of `threshold`."""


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
    threshold: float | Mapping[str, float] | None,
    negative: Names = (),
    unknown: Names = (),
    conditions: Names = (),
) -> Task:
    """From the arguments of a public function. A threshold may be one for each condition, with "" for the others."""

    def listed(names: Names) -> list[str]:
        several = isinstance(names, Iterable) and not isinstance(names, str)
        return list(map(group_name, names if several else [names]))  # type: ignore[arg-type]

    thresholds = dict(threshold) if isinstance(threshold, Mapping) else {"": threshold}
    usual = thresholds.pop("", None)
    own = {class_key(name): float(value) for name, value in thresholds.items() if value is not None}
    return Task(
        listed(positive), positive_from, usual, listed(negative), listed(unknown), listed(conditions), own
    )
