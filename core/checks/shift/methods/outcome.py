"""What every shift test returns."""

import math
from dataclasses import dataclass, field

import numpy as np

from ....stats.limits import MOST_PERMUTATIONS
from ..result import Evidence
from ..settings import Settings


@dataclass(frozen=True)
class Outcome:
    statistic_name: str
    statistics: np.ndarray
    """The observed value, then one for each permutation. Larger means more different."""
    pvalue: float
    rows: np.ndarray
    """The rows of the pair that were tested."""
    evidence: list[Evidence] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def permutation_count(settings: Settings, comparisons: int = 1) -> int:
    """Enough that a p-value can fall well below alpha, also after a correction for several comparisons."""
    needed = math.ceil(10 * comparisons / settings.alpha) - 1
    return settings.permutations or min(max(999, needed), MOST_PERMUTATIONS)
