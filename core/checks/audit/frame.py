"""The cases that an audit draws from, each with its share of the labels. No label of theirs is looked at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...cases.cases import Cases, stacked
from ...cases.columns import has_outputs
from ...cases.image_set import ImageSet
from ...cases.judging.answers import Answers, yes_or_no_answers
from ...cases.judging.recording import first_labelled, judged, said_by_the_device
from ...cases.judging.task import Task
from ...errors import InputError
from ...stats import sampling
from ...stats.limits import FEWEST_PATIENTS
from ...wording import count
from ..subgroups.analysis import patients_of
from ..subgroups.labelling import places_of
from ..subgroups.metrics import Part
from .question import Question, about_one_condition, question_of

FEWEST_CASES, MOST_CASES = 10, 5000
"""Of one round."""
_USUAL_AUC = 0.85


class Focus(NamedTuple):
    """The cases on which an audit concentrates."""

    title: str
    chosen: np.ndarray
    """A mask over the cases of its sets."""


@dataclass(frozen=True, eq=False)
class Frame:
    table: pd.DataFrame
    """A row for each case that has a result, under its position: `picture`, `patient` (a number), `flagged`, `score`,
    `focus`, `risk` (of being positive) and `share` (of the labels). For two versions, also `old_picture`."""
    reference: pd.DataFrame
    """`patient`, `said`, `truth`, `chance` and `stratum`. Empty if it cannot be judged."""
    question: Question
    focus: str = ""
    without_result: int = 0
    has_images: bool = False
    unit: str = "case"

    def draw(self, more: int, seed: int, earlier: Sequence[int] = ()) -> list[int]:
        """Rows of `table`, in an order that tells nothing."""
        table, left = self.table, len(self.table) - len(earlier)
        if not min(FEWEST_CASES, left) <= more <= min(MOST_CASES, left) or not left:
            raise InputError(
                f"A round of this audit can have {min(FEWEST_CASES, left)} to {count(min(MOST_CASES, left), 'case')}, "
                f"not {more:,}. Choose another size."
            )
        rng = np.random.default_rng([seed, len(earlier)])
        return sampling.drawn(
            table["share"].to_numpy(), self._order, np.array(earlier, dtype=int), more, rng
        ).tolist()

    @cached_property
    def _order(self) -> np.ndarray:
        return np.lexsort([self.table[name].to_numpy(float) for name in ("risk", "flagged", "focus")])

    def chances(self, size: int) -> np.ndarray:
        return sampling.chances(self.table["share"].to_numpy(), size)

    def graded(self, rows: Sequence[int], truth: Sequence[float | None] | np.ndarray) -> Part:
        """`truth` has 1, 0 or nothing for each of all the rows that were drawn."""
        table, known, drawn = (
            self.table,
            np.full(len(self.table), np.nan),
            np.zeros(len(self.table), dtype=bool),
        )
        known[list(rows)], drawn[list(rows)] = np.array(truth, dtype=float), True
        scores = table["score"].to_numpy() if table["score"].notna().any() else None
        answers = yes_or_no_answers(known, table["flagged"].to_numpy(float), scores)
        answers = replace(answers, chance_of_all=self.chances(len(rows)), drawn_of_all=drawn)
        return Part.whole(answers, table["patient"].to_numpy())

    @cached_property
    def reference_part(self) -> Part | None:
        if self.reference.empty:
            return None
        patient, said, truth, chance, stratum = (self.reference[name].to_numpy() for name in self.reference)
        return replace(
            Part.whole(replace(yes_or_no_answers(truth, said), chance_of_all=chance), patient), strata=stratum
        )


def frame_of(sets: Sequence[Cases], reference: Cases | None, task: Task, focus: Focus | None = None) -> Frame:
    """The reference shows how well the device should rank."""
    first = [] if reference is None else [reference]
    alone, task, condition = about_one_condition([*first, *sets], task)
    like, cases = first_labelled(alone), stacked(alone[len(first) :])
    scores, said, rule = said_by_the_device(cases, task, like)
    table = pd.DataFrame(
        {
            "picture": cases.records["picture"],
            "patient": cases.patient_codes()[0],
            "flagged": said == 1,
            "score": np.nan if scores is None else scores,
            "focus": focus.chosen if focus else False,
        }
    )[~np.isnan(said)]
    if table["patient"].nunique() < FEWEST_PATIENTS:
        raise InputError(
            f"'{cases.name}' has results for fewer than {FEWEST_PATIENTS} patients, which are too few to audit."
        )
    usual = _judged(alone[0], task, like) if first else None
    flagged, in_focus = table["flagged"].to_numpy(), table["focus"].to_numpy()
    risk = _risks(table, *_expected(usual, flagged))
    share = sampling.concentrated(sampling.shares_for_sensitivity(risk, flagged), in_focus)
    partial = 0 < in_focus.sum() < len(table)
    return Frame(
        table.assign(focus=in_focus & partial, risk=risk, share=share),
        _as_table(usual),
        question_of(alone, task, condition, rule),
        focus.title if focus and partial else "",
        len(cases) - len(table),
        all(isinstance(each, ImageSet) for each in sets),
        cases.unit,
    )


def _judged(reference: Cases, task: Task, like: Cases | None) -> Part | None:
    answers = (
        judged(reference, task, None if like is reference else like) if has_outputs(reference.table) else ""
    )
    if not isinstance(answers, Answers) or answers.positive is None:
        return None
    return Part.whole(answers, patients_of(reference, answers.rows), places_of(reference.table))


def _expected(reference: Part | None, flagged: np.ndarray) -> tuple[float, float]:
    """An AUC and a prevalence. A wrong guess costs precision, never validity."""
    area, prevalence = np.nan, np.nan
    if reference:
        prevalence = reference.prevalence().estimate
        area = reference.metrics["auc"]().estimate if "auc" in reference.metrics else np.nan
    prevalence = flagged.mean() / 2 if np.isnan(prevalence) else prevalence
    return _USUAL_AUC if np.isnan(area) else area, float(np.clip(prevalence, 0.005, 0.9))


def _risks(table: pd.DataFrame, area: float, prevalence: float) -> np.ndarray:
    """The focus is ranked on its own, as all its scores may have fallen."""
    rank = table["flagged"] + table["score"].rank(pct=True).fillna(0.5) / 2
    return (
        rank.groupby(table["focus"])
        .transform(lambda own: sampling.risks(own.to_numpy(), area, prevalence))
        .to_numpy()
    )


def _as_table(reference: Part | None) -> pd.DataFrame:
    if reference is None or reference.doubt:
        return pd.DataFrame(columns=["patient"], dtype=float)
    answers = reference.answers
    return pd.DataFrame(
        {
            "patient": reference.patient_of_all,
            "said": answers.said_of_all,
            "truth": answers.truth_of_all,
            "chance": answers.chance_of_all,
            "stratum": reference.strata,
        }
    )
