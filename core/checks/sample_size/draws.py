"""Simulated reference and deployment sets: disjoint patients, drawn without replacement."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd


class OutOfPatientsError(Exception):
    """The pool cannot fill a draw of this size."""


@dataclass(frozen=True)
class Population:
    """A pool of images, and the shift to plant when drawing a deployment set from it."""

    patients: np.ndarray
    usual: np.ndarray
    """Rows that a reference is drawn from."""
    affected: np.ndarray
    """Rows of a subgroup, corrupted copies, or another source."""
    share: float
    """The chance that a deployment patient is drawn from the affected rows."""

    @cached_property
    def _codes(self) -> np.ndarray:
        return pd.factorize(self.patients)[0]

    @property
    def usual_share(self) -> float:
        """Of the reference's patients, the share that is affected anyway."""
        return float(np.average(self.affected, weights=self.usual / np.bincount(self._codes)[self._codes]))

    def draw(
        self,
        reference_patients: int,
        deployment_patients: int,
        rng: np.random.Generator,
        *,
        whole: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows of both sets: one image a patient or, if `whole`, all that are of the kind drawn."""
        codes = self._codes
        free = np.ones(codes.max() + 1, dtype=bool)
        # Every patient is equally likely, however many images they have.
        rarity = np.bincount(codes)[codes]

        def take(candidates: np.ndarray, patients: int) -> np.ndarray:
            rows = np.flatnonzero(candidates & free[codes])
            rows = rows[np.argsort(rng.exponential(rarity[rows]))]
            first = rows[np.sort(np.unique(codes[rows], return_index=True)[1])][:patients]
            if len(first) < patients:
                raise OutOfPatientsError
            free[codes[first]] = False
            return rows[~free[codes[rows]]] if whole else first

        reference = take(self.usual, reference_patients)
        affected = rng.binomial(deployment_patients, self.share)
        parts = (
            take(self.affected, affected),
            take(self.usual & ~self.affected, deployment_patients - affected),
        )
        return reference, np.concatenate(parts)
