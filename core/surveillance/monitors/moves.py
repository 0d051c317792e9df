"""Has a share moved, beyond chance and past a tolerance? For every site and every recent run of batches at once.

A run is tested against the baseline and the batches before it, so the evidence of a lasting move adds up. The
tolerance is measured from the baseline alone.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ...render.phrases import share_text
from ...stats.limits import FEWEST_PATIENTS
from ...stats.shares import log_odds_ratio, share_z
from .contract import Watched, Window, spans_of
from .tally import Sums

FEWEST_IN_A_BASELINE = 20
"""A site with fewer patients in the baseline is compared with all of it."""
# Green rules out that the odds changed by this factor, or the share by these points.
_RULED_OUT_FACTOR, _RULED_OUT_POINTS = 3, 0.1
_SUSPICIOUS = 0.002
_RECENT = 4
"""Batches. A longer run could hide a fault that has just begun."""


@dataclass(frozen=True)
class Question:
    sums: Sums
    share: float
    """Of the topic's alpha. Its statistics have equal parts of that."""
    tolerance: float
    """A factor on the odds."""
    least: float = 0.0
    """The smallest difference of shares that counts."""
    rise_only: bool = False


class Move(NamedTuple):
    statistic: int
    moved: bool
    settled: bool
    """Whether there is enough evidence to call it unmoved."""
    pvalue: float
    """Corrected for the spans and the question's share."""
    span: list[int]
    """Where it moved, the batches that show it best. Otherwise the latest."""
    after: float
    before: float
    """Shares of cases: in the span, and in the baseline."""
    borrowed: bool


class _Side(NamedTuple):
    """Statistics x scopes x runs of batches."""

    mean: np.ndarray
    square: np.ndarray
    patients: np.ndarray
    """One who comes again adds less than a new one."""
    of_cases: np.ndarray


class Runs:
    """The runs of batches that end with the judged one, for each scope."""

    def __init__(self, watched: Watched, monitor: str, topic: str) -> None:
        self.scopes, self._tally = watched.scopes, watched.timeline.tally
        self.windows: list[Window] = [
            watched.window(monitor, topic, watched.timeline.sites[scope]) for scope in self.scopes
        ]
        self._alpha = np.array([watched.alpha_of(scope, len(self.scopes)) for scope in self.scopes])
        shape = len(self.scopes), max(*(len(w.recent) for w in self.windows), 1), self._tally.shape[1]
        self._after, self._earlier, self._baseline = np.zeros((3, *shape))
        self._tested = np.zeros(shape[:2], dtype=bool)
        for row, (baseline, recent) in enumerate(self.windows):
            self._baseline[row, :, baseline] = 1
            if recent:
                latest = np.tri(shape[1], len(recent))
                self._after[row][:, recent[::-1]], self._earlier[row][:, recent[::-1]] = latest, 1 - latest
                self._tested[row, np.array(spans_of(len(recent))) - 1] = True
        own = (self._tally.patients[self.scopes] * self._baseline[:, 0]).sum(axis=1)
        self._borrows = (own < FEWEST_IN_A_BASELINE) & (np.array(self.scopes) > 0)

    def _side(self, sums: Sums, own: np.ndarray, with_baseline: bool = False) -> _Side:
        tally, scopes = self._tally, self.scopes
        borrowed = self._baseline * self._borrows[:, None, None] * with_baseline
        own = own + self._baseline * with_baseline - borrowed
        patients, total, squares, cases, of_cases = (
            np.einsum("ksb,srb->ksr", each[:, scopes], own) + np.einsum("kb,srb->ksr", each[:, 0], borrowed)
            for each in sums
        )
        visits = (own * tally.patients[scopes, None]).sum(axis=2) + borrowed @ tally.patients[0]
        pairs = ((own @ tally.overlap[scopes]) * own + (borrowed @ tally.overlap[0]) * borrowed).sum(axis=2)
        known = np.maximum(patients, 1e-9)
        return _Side(
            (total / known).clip(0, 1),
            squares / known,
            patients * visits / np.maximum(pairs, 1),
            of_cases / np.where(cases > 0, cases, np.nan),
        )

    def moves(self, question: Question) -> list[Move]:
        """For each scope, of the statistic that moved most."""
        after = self._side(question.sums, self._after)
        before, normal = (self._side(question.sums, own, True) for own in (self._earlier, 0 * self._earlier))
        z = _z(after, before)
        tested = self._tested & (np.minimum(after.patients, normal.patients) >= FEWEST_PATIENTS)
        chance = special.ndtr(-z) if question.rise_only else 2 * special.ndtr(-np.abs(z))
        ratio, error = log_odds_ratio(after.mean, after.patients, normal.mean, normal.patients)
        gap = after.mean - normal.mean
        past = (np.abs(ratio) >= np.log(question.tolerance)) & (np.abs(gap) >= question.least)
        past &= (np.sign(gap) == np.sign(z)) & (z > 0 if question.rise_only else True)
        # A run does not count once its latest batch is clearly back to normal.
        latest = _Side(*(each[..., :1] for each in after))
        back = np.abs(latest.mean - normal.mean) < np.abs(gap) / 2
        past &= ~(back & (-np.sign(gap) * _z(latest, after) > 2))
        tests = self._tested.sum(axis=1, keepdims=True) * len(z) / question.share
        pvalue = np.where(tested & past, np.minimum(chance * tests, 1), 1)
        spread = np.sqrt(
            sum(
                side.mean * (1 - side.mean) / (side.patients + 1) + 1 / (side.patients + 1) ** 2
                for side in (after, normal)
            )
        )
        narrow = (np.abs(ratio) + 1.645 * error < np.log(_RULED_OUT_FACTOR)) | (
            (gap if question.rise_only else np.abs(gap)) + 1.645 * spread < _RULED_OUT_POINTS
        )
        suspicious = (tested & past & (chance < _SUSPICIOUS)).any(axis=(0, 2))
        settled = (
            (tested & narrow)[..., :_RECENT].any(axis=2).all(axis=0)
            & tested[..., 0].all(axis=0)
            & ~suspicious
        )
        found = []
        for row, window in enumerate(self.windows):
            statistic = int(np.argmin(pvalue[:, row].min(axis=1)))
            moved = bool(pvalue[statistic, row].min() <= self._alpha[row])
            clarity = np.abs(z[statistic, row]) * past[statistic, row]
            run = int(np.argmax(clarity[: len(window.recent)])) if moved else 0
            now, then = (float(side.of_cases[statistic, row, run]) for side in (after, normal))
            least = float(pvalue[statistic, row].min())
            span = window.recent[-1 - run :]
            found.append(
                Move(statistic, moved, bool(settled[row]), least, span, now, then, bool(self._borrows[row]))
            )
        return found


def _z(after: _Side, before: _Side) -> np.ndarray:
    """Values between 0 and 1 vary less than a yes or no does, and so count as that many more patients."""
    weight = after.patients / np.maximum(after.patients + before.patients, 1e-9)
    mean, square = (
        weight * own + (1 - weight) * other for own, other in zip(after[:2], before[:2], strict=True)
    )
    gain = np.maximum(mean * (1 - mean) / np.maximum(square - mean**2, 1e-6), 1)
    return share_z(after.mean, after.patients * gain, before.mean, before.patients * gain)


def compared_with(move: Move) -> str:
    whose = "the baseline of all sites, as this one has none of its own" if move.borrowed else "the baseline"
    return f"against {share_text(move.before)} in {whose}"
