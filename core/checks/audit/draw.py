"""An audit in a notebook. Stores nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.columns import score_columns
from ...cases.groups import rows_where
from ...cases.judging.answers import answers_of
from ...cases.judging.recording import first_labelled
from ...cases.judging.task import Names, Task, task_of
from ...cases.label_additions import as_text
from ...cases.label_words import is_grade, is_yes_or_no, says_positive, tidied
from ...errors import InputError
from ...wording import class_key, count
from .figures import estimates_of
from .frame import Focus, Frame, frame_of
from .question import about_one_condition


@dataclass(frozen=True, eq=False)
class Audit:
    rows: np.ndarray
    """The positions in `cases.table` of the cases to label, in random order. Of several images, the first."""
    _drawn: list[int] = field(repr=False)
    _frame: Frame = field(repr=False)
    _first_rows: np.ndarray = field(repr=False)
    _seed: int = field(repr=False)
    _task: Task = field(repr=False)
    _like: Cases | None = field(repr=False)

    def extended(self, more: int) -> "Audit":
        """With a further round. Its `rows` begin with those of this one."""
        drawn = [*self._drawn, *self._frame.draw(more, self._seed, self._drawn)]
        return replace(self, rows=self._first_rows[drawn], _drawn=drawn)

    def estimate(self, labels: Iterable[object]) -> pd.DataFrame:
        """A row a metric, with its 95% interval for the cases that were drawn from.

        `labels` are in the order of `rows`: True and False, or words and grades as the reference has them. A blank
        one was not graded, and is taken to be like the graded cases with the same answer of the device.
        """
        # A column of the table that was sorted since still has the rows as its index. A plain count says nothing.
        if isinstance(labels, pd.Series) and not isinstance(labels.index, pd.RangeIndex):
            labels = labels[self.rows] if sorted(labels.index) == sorted(self.rows) else labels
        if len(given := pd.Series(list(labels), dtype=object)) != len(self.rows):
            raise InputError(
                f"The audit drew {count(len(self.rows), 'case')}, and got {count(len(given), 'label')}. Give one for "
                "each of its rows, in their order, with None where a case was not graded."
            )
        found = estimates_of(self._frame.graded(self._drawn, self._truth(given)), of_these=True)
        return pd.DataFrame(
            [(name, *value[:3]) for name, value in found.items()],
            columns=["metric", "estimate", "low", "high"],
        )

    def _truth(self, given: pd.Series) -> np.ndarray:
        words = as_text(given).where(lambda text: tidied(text).notna())
        keys = {word: class_key(word) for word in words.dropna().unique()}
        graded = self._task.positive_from is not None and any(map(is_grade, keys.values()))
        named = {*map(class_key, (*self._task.positive, *self._task.negative))} & {*keys.values()}
        if all(map(is_yes_or_no, keys.values())) and not graded and not named:
            return words.map({word: says_positive(key) for word, key in keys.items()}).to_numpy(float)
        usual = self._like.table["label"] if self._like else None
        names = score_columns(self._like.table)[:2] if self._like else []
        # Only the labels are read, so any score will do.
        outputs = pd.DataFrame(0.0, index=words.index, columns=names if len(names) == 1 else ["score"])
        return answers_of(words, outputs, replace(self._task, threshold=0.5), usual).truth_of_all


def draw_audit(
    cases: Cases,
    reference: Cases | None,
    size: int,
    *,
    threshold: float | None = None,
    seed: int = 0,
    positive: Names = (),
    positive_from: float | None = None,
    negative: Names = (),
    unknown: Names = (),
    condition: str | None = None,
    focus: Mapping[str, Sequence[str]] | None = None,
) -> Audit:
    """Choose the cases whose labels say most about sensitivity. Labels that `cases` already has play no part.

    Each case has a known chance, which is highest for cleared cases just under the threshold (Neyman's allocation,
    mixed with an even draw). The estimates weight each label by the inverse of its chance.

    Args:
        reference: labelled cases that show how well the device should rank. Without them the draw is less apt.
        positive, positive_from, negative, unknown: how labels are read, as for `subgroup_performance`.
        condition: of a device that looks for several, the one to audit.
        focus: the groups that get three quarters of the labels, such as {"site": ["North"]}.

    >>> cases = open_images("validation")
    >>> audit = draw_audit(cases, None, 30)
    >>> audit.estimate(cases.table["label"][audit.rows])["metric"].tolist()
    ['sensitivity', 'specificity', 'ppv', 'npv', 'prevalence']
    """
    task = task_of(positive, positive_from, threshold, negative, unknown, condition or ())
    chosen = Focus("Focus", rows_where(cases.by_case().table, focus)) if focus else None
    frame = frame_of([cases], reference, task, chosen)
    alone, task, _ = about_one_condition([cases] if reference is None else [reference, cases], task)
    first_rows = np.unique(cases.case_numbers(), return_index=True)[1][frame.table.index]
    return Audit(first_rows[:0], [], frame, first_rows, seed, task, first_labelled(alone)).extended(size)
