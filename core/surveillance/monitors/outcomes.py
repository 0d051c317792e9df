"""What the device said of every case in a timeline, and where there is a label, whether it was right."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.columns import has_outputs
from ...cases.judging.answers import Answers, joined_answers, said_without_labels
from ...cases.judging.conditions import chosen_conditions, conditions_of, for_condition
from ...cases.judging.recording import first_labelled, judged, recalled
from ...cases.judging.task import Task
from ...cases.outputs import predictions_of, table_outputs
from ...checks.subgroups.metrics import Part
from ...errors import InputError
from .timeline import Timeline


@dataclass(frozen=True)
class Said:
    """A row for each case of the timeline. NaN where the device gave none, or where a set cannot be read."""

    flagged: np.ndarray
    scores: np.ndarray
    without_result: np.ndarray
    classes: pd.Series | None
    """For a device that tells several classes apart, with no cut between them."""


class Outcomes:
    """Of one condition. `name` is empty for a device that gives one answer."""

    def __init__(self, timeline: Timeline, name: str, sets: list[Cases], task: Task) -> None:
        self.name, self._starts, self._sets, self._task = name, timeline.starts, sets, task
        self._patient, self._site = timeline.patient, timeline.site
        self._like = first_labelled(sets)

    @cached_property
    def said(self) -> Said:
        flagged, scores, blank = np.full((3, self._starts[-1]), np.nan)
        classes = {}
        labels = self._like.table["label"].drop_duplicates() if self._like else None
        task = recalled(self._task, self._sets[0], self._like)
        for position, cases in enumerate(self._sets):
            if not has_outputs(cases.table):
                continue
            rows, outputs = slice(*self._starts[position : position + 2]), table_outputs(cases).values
            try:
                own, said, _, predicted = said_without_labels(outputs, predictions_of(cases), task, labels)
            except InputError:  # No threshold settles the answer, but a single score can still be watched.
                if len(outputs.columns) == 1:
                    scores[rows] = outputs.iloc[:, 0]
                    blank[rows] = np.isnan(scores[rows])
                continue
            blank[rows], scores[rows] = np.isnan(said), np.nan if own is None else own
            if predicted is None:
                flagged[rows] = said
            else:
                classes[position] = pd.Series(predicted, range(rows.start, rows.stop)).mask(np.isnan(said))
        by_class = pd.concat(classes.values()).reindex(range(len(blank))) if classes else None
        return Said(flagged, scores, blank, by_class)

    @cached_property
    def _judged(self) -> dict[int, Answers | None]:
        """For each set with labels. None where the plan does not settle what they mean."""
        found: dict[int, Answers | None] = {}
        for position, cases in enumerate(self._sets):
            try:
                answers = judged(cases, self._task, self._like)
            except InputError:
                found[position] = None
                continue
            if isinstance(answers, Answers):
                found[position] = answers
        return found

    def labelled(self, positions: list[int]) -> list[int]:
        return [position for position in positions if self._judged.get(position)]

    def audited(self, positions: list[int]) -> list[int]:
        return [i for i in positions if (answers := self._judged.get(i)) and answers.drawn_of_all.any()]

    def unsettled(self, positions: list[int]) -> list[int]:
        return [position for position in positions if self._judged.get(position, True) is None]

    def part(self, positions: list[int]) -> tuple[Part, np.ndarray]:
        """Of sets that have labels, with the rows of all their cases in the timeline."""
        answers = [each for position in positions if (each := self._judged[position])]
        rows = np.concatenate([np.arange(*self._starts[position : position + 2]) for position in positions])
        places = self._site[rows], np.searchsorted(self._starts, rows, side="right")
        return Part.whole(joined_answers(answers), self._patient[rows], places), rows


def outcomes_of(timeline: Timeline) -> list[Outcomes]:
    """One for each condition that the plan watches."""
    found = by_condition([each.cases for each in timeline.sets], timeline.terms.task)
    return [Outcomes(timeline, name, *own) for name, own in found.items()]


def by_condition(sets: list[Cases], task: Task) -> dict[str, tuple[list[Cases], Task]]:
    """The sets and the task for each condition alone. The first set with outputs shows which there are."""
    first = next((cases for cases in sets if has_outputs(cases.table)), sets[0])
    known = chosen = conditions_of(first)
    with suppress(InputError):  # A plan without a reference may name a condition that no batch has yet.
        chosen = chosen_conditions(first, task)
    found = {
        name: (
            [for_condition(cases, name, task, known)[0] for cases in sets],
            for_condition(first, name, task, known)[1],
        )
        for name in chosen
    }
    return found or {"": (sets, replace(task, conditions=[]))}
