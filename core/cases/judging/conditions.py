"""A model that looks for several conditions at once is judged on each, as if it were a model of its own."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pandas as pd

from ...errors import InputError
from ...wording import class_key, group_name, listing, spoken
from ..cases import Cases
from ..columns import conditions_with, is_score, score_columns
from ..label_additions import with_grades
from ..label_words import conditions_in, is_grade, says_negative, says_nothing
from ..scores import add_up
from .task import Task

_ABSENT = "absent"


def conditions_of(cases: Cases) -> list[str]:
    """Empty if the model gives one answer, be it among several classes."""
    table = cases.table
    if labelled := conditions_with("label", table):
        return labelled
    scored, decided = (_outputs_named(kind, table) for kind in ("score", "result"))
    labels, results = (_named_in(table, column) for column in ("label", "result"))
    if len(scored) > 1 and not all(map(is_grade, scored)):
        classes = add_up(table[score_columns(table)].to_numpy(float)) or (
            labels and all(len(names) == 1 and names[0] in scored for names in labels)
        )
        return [] if (classes and len(decided) < 2) or cases.model else scored
    if len(decided) > 1 and any(name in decided for names in labels for name in names):
        return decided
    if not scored and "score" not in table and any(len(names) > 1 for names in results):
        return sorted({name for names in results for name in names if not says_negative(name)})
    return []


def _outputs_named(kind: str, table: pd.DataFrame) -> list[str]:
    return sorted(name.removeprefix(f"{kind}_") for name in table if name.startswith(f"{kind}_"))


def _named_in(table: pd.DataFrame, column: str) -> list[list[str]]:
    """What each different cell names, less the words for unknown."""
    cells = list(map(group_name, table[column].dropna().unique())) if column in table else []
    named = [list(map(class_key, parts)) for parts in conditions_in(cells).values()]
    return [names for names in named if not says_nothing(names[0], ())]


def chosen_conditions(cases: Cases, task: Task, claimed: Iterable[str] = ()) -> list[str]:
    """Those that the task asks about. Naming positive labels of one column asks about them as one."""
    known = conditions_of(cases)
    named = [*map(class_key, task.conditions), *task.thresholds, *claimed]
    if unknown := [name for name in named if name not in known]:
        have = (
            f"It has {listing(map(spoken, known), most=20)}."
            if known
            else "Its model gives one answer a case."
        )
        raise InputError(f"'{cases.name}' has no condition '{spoken(unknown[0])}'. {have}")
    as_one = (task.positive or task.positive_from is not None) and not conditions_with("label", cases.table)
    return list(map(class_key, task.conditions)) or ([] if as_one else known)


def for_condition(cases: Cases, condition: str, task: Task, others: Sequence[str]) -> tuple[Cases, Task]:
    """The set with that condition's columns as its label, score and result, and the task that goes with it."""
    table, names = cases.table, {f"{part}_{condition}": part for part in ("label", "score", "result")}
    own = {part: table[name] for name, part in names.items() if name in table}
    task = replace(
        task, threshold=task.thresholds.get(condition, task.threshold), conditions=[], thresholds={}
    )
    if not conditions_with("label", table):  # One column lists them.
        rivals = [name for name in others if name != condition]
        task = replace(task, positive=task.positive or [condition], negative=[*task.negative, *rivals])
        own = {part: table[part] for part in ("label", "result") if part in table} | own
    taken = {*names.values(), *(f"{part}_{name}" for part in names.values() for name in others)}
    parts = [name for name in table if is_score(name) or name in taken]
    yes = next(iter(task.positive), "present" if task.positive_from is None else f"{task.positive_from:g}")
    alone = with_grades(
        replace(cases, table=table.drop(columns=parts).assign(**own)), condition, (_ABSENT, yes)
    )
    return alone, replace(task, negative=[*task.negative, _ABSENT])
