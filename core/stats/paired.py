"""Differences between two yes-or-no answers on the same cases, with intervals by patient."""

from collections.abc import Callable
from itertools import product

import numpy as np

from .intervals import Interval, Metric, fixed, function_of
from .partial_labels import share_in_cell, share_of_cases

# If the cells that lack labels can move a difference by less than this, it still gets an estimate.
_NEGLIGIBLE = 0.02


def cell_of(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """0 where both clear a case, 1 where only the new flags it, 2 where only the old does, and 3 where both do."""
    return 2 * old + new


def _moves(old: np.ndarray, new: np.ndarray, patient: np.ndarray) -> list[Metric]:
    """The old share of yes, the share of its noes that turned, and the share of its yeses that did."""
    return [
        share_of_cases(old, patient),
        *(share_of_cases((new != old)[rows], patient[rows]) for rows in (~old, old)),
    ]


def _cell_shares(yes: np.ndarray, gained: np.ndarray, lost: np.ndarray) -> np.ndarray:
    return np.array([(1 - yes) * (1 - gained), (1 - yes) * gained, yes * lost, yes * (1 - lost)])


def share_difference(old: np.ndarray, new: np.ndarray, patient: np.ndarray) -> Metric:
    """The new share of yes less the old. It keeps its width where no answer changed."""
    return function_of(
        lambda yes, gained, lost: (1 - yes) * gained - yes * lost, _moves(old, new, patient), (-1, 1)
    )


class WeightedPair:
    """The same within one class, where only some cases have a label that shows their class."""

    def __init__(
        self,
        old: np.ndarray,
        new: np.ndarray,
        patient: np.ndarray,
        labelled: np.ndarray,
        in_class: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        """`labelled` are positions. `in_class` and `weights` go with them."""
        cell, self._moves = cell_of(old, new), _moves(old, new, patient)
        # An empty cell counts only for how far the interval reaches, and then at its worst.
        self._rates = [
            share_in_cell(in_class[own], patient[labelled][own], weights[own])
            if (cell == number).any()
            else fixed(1)
            for number in range(4)
            for own in [cell[labelled] == number]
        ]

    def share(self, of: Callable[[np.ndarray], np.ndarray], *, of_the_class: bool = True) -> Metric:
        """`of` picks from the four cells' amounts of the class. A cell without labels may hold all or none of it."""

        def formula(*values: np.ndarray) -> np.ndarray:
            amounts = _cell_shares(*values[:3]) * np.array(values[3:])
            return of(amounts) / (amounts.sum(axis=0) if of_the_class else 1)

        guesses = [(fixed(0), fixed(1)) if np.isnan(rate().estimate) else (rate,) for rate in self._rates]
        extremes = [function_of(formula, [*self._moves, *rates], (-1, 1)) for rates in product(*guesses)]

        def interval(level: float = 0.95) -> Interval:
            estimates, lows, highs, _ = np.array([each(level) for each in extremes]).T
            estimate = estimates.mean() if np.ptp(estimates) <= _NEGLIGIBLE else np.nan
            return Interval(float(estimate), float(lows.min()), float(highs.max()), 0)

        return interval
