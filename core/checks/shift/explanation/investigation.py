"""What the search for causes shares: the pair's permutations, and directions in its whitened features."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....networks.arrays import Array, array, library_of, placed, solved
from ....stats.kernels import cholesky_factor, squared_lengths
from ....stats.pairing import Pair
from ....stats.permutation import Permutations, pvalues
from ..result import Cause
from .mix import MixChange
from .properties import PropertyChange

TryChange = Callable[[np.ndarray, PropertyChange], tuple[np.ndarray, pd.DataFrame]]
"""The features and properties of these pictures, once the change was made to them."""

_ALPHA = 0.05
_TRIED_IMAGES = 12
_EXAMPLES = 3


@dataclass(frozen=True)
class Candidate:
    cause: Cause
    strength: float
    direction: Array | None = None
    change: MixChange | None = None
    affected: np.ndarray | None = None
    """The rows that show it, where images can be told one by one."""


class Investigation:
    def __init__(self, pair: Pair, rng: np.random.Generator) -> None:
        self.pair, self.rng = pair, rng
        self.rows = np.flatnonzero(pair.tested)
        self.permutations = Permutations(pair.shuffles(999, rng), alpha=1)
        if not pair.has_images:
            return
        logs = self._logs(pair.pooled.properties)
        self._log_spread = logs.std(0, ddof=1) + 1e-6
        self.joint = self._joined(pair.features, pair.pooled.properties)
        self.joint -= self.joint.mean(0)
        self._factor = cholesky_factor(self.joint[placed(self.rows)], floor=0.004)

    @staticmethod
    def _logs(properties: pd.DataFrame) -> np.ndarray:
        return np.log(properties.drop(columns="size", errors="ignore").to_numpy(float) + 0.01)

    def _joined(self, features: Array, properties: pd.DataFrame) -> Array:
        return library_of(features).concat(
            [features, placed(0.2 * self._logs(properties) / self._log_spread)], axis=1
        )

    def differences(self, values: np.ndarray) -> np.ndarray:
        return self.permutations.mean_difference(values[self.rows])

    def share(self, members: np.ndarray) -> tuple[float, float]:
        """Of the reference's images, then of the deployment's."""
        return float(members[~self.pair.deployed].mean()), float(members[self.pair.deployed].mean())

    def examples(self, scores: np.ndarray) -> list[str]:
        rows = np.flatnonzero(self.pair.deployed & np.isfinite(scores) & self.pair.has_images)
        return self.pair.pictures_of(rows[np.argsort(-scores[rows], kind="stable")], _EXAMPLES)

    def typical_picture(self) -> str:
        """The reference image nearest to the reference's centre."""
        rows = np.flatnonzero(~self.pair.deployed)
        own = self.joint[placed(rows)]
        return str(self.pair.pooled.pictures[rows[int(squared_lengths(own - own.mean(0)).argmin())]])

    def direction_of(self, try_change: TryChange, change: PropertyChange) -> Array:
        pair = self.pair
        rows = np.unique(pair.patient[~pair.deployed], return_index=True)[1][:_TRIED_IMAGES]
        features, properties = try_change(pair.pooled.pictures[rows], change)
        after = self._joined(pair.scaling(placed(features)), properties)
        before = self._joined(pair.features[placed(rows)], pair.pooled.properties.iloc[rows])
        return (after - before).mean(0)

    def match(self, direction: Array) -> float:
        """The shift along this direction, in standard errors, after whitening: a matched filter."""
        return float(self.differences(array(self.joint @ solved(self._factor, direction[:, None])))[0, 0])


def beyond_chance(statistics: np.ndarray) -> np.ndarray:
    """For each column, whether the observed value passes the largest of all columns under permutation."""
    largest = statistics.max(axis=1)
    return np.array([pvalues(np.r_[observed, largest[1:]])[0] <= _ALPHA for observed in statistics[0]])
