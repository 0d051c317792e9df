"""A set split by patient, at random."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..wording import count
from .cases import Cases


@dataclass(frozen=True)
class RandomPart:
    """The patients whose lot lies on one side of a cut. A patient's lot stays the same if the set grows."""

    seed: int
    cut: float
    below: bool

    def of(self, cases: Cases) -> Cases:
        codes, patients = cases.patient_codes()
        return cases.select((_lots(patients, self.seed)[codes] < self.cut) == self.below)


def _lots(patients: pd.Index, seed: int) -> np.ndarray:
    """From 0 to 1."""
    return pd.util.hash_array(patients.to_numpy(object), hash_key=f"{seed % 2**64:016x}") / 2.0**64


def random_parts(cases: Cases, share: float, seed: int) -> tuple[RandomPart, RandomPart]:
    """The first has this share of the patients, and the second the others."""
    if not 0 < share < 1:
        raise InputError(f"The first part's share of the patients must lie between 0 and 1, not {share:g}.")
    lots = np.sort(_lots(cases.patient_codes()[1], seed))
    if not 0 < (first := round(share * len(lots))) < len(lots):
        raise InputError(
            f"'{cases.name}' has {count(len(lots), 'patient')}, so one part would be empty. Choose another share, "
            "or a larger set."
        )
    cut = float(lots[first - 1 : first + 1].mean())
    return RandomPart(seed, cut, below=True), RandomPart(seed, cut, below=False)
