"""The default test: several views of the images, judged on one set of permutations.

The weights and constants were chosen on the tuning half of benchmarks/shifts.py.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy.special import ndtri

from ..networks.device import array, tensor
from ..wording import spoken
from .kernels import gaussian_kernel, principal_components, whitened_kernel
from .pairing import Pair
from .permutation import Outcome, Permutations, permutation_count, pvalue, pvalues
from .probes import fit_probes
from .result import Evidence, Settings

_COMPONENTS = 12
# At 1 the strongest view decides, as in the harmonic mean; toward 0 the views add up, as in Fisher's method.
_EXPONENT = 2 / 3


class View(NamedTuple):
    name: str
    weight: float
    statistics: np.ndarray


def auto(pair: Pair, settings: Settings, rng: np.random.Generator) -> Outcome:
    rows = np.flatnonzero(pair.tested)
    count = permutation_count(settings)
    permutations = Permutations(pair.patient[rows], pair.deployed[rows], count, rng, settings.alpha)
    features = pair.features[tensor(rows)]
    components = pd.DataFrame(array(principal_components(features, _COMPONENTS, rng)))
    views = [
        View("Overall appearance", 0.5, permutations.mmd(gaussian_kernel(features))),
        View("Subtle appearance", 1, permutations.mmd(whitened_kernel(features))),
        View(
            "Unusual images", 0.5, permutations.mean_difference(tails(normal_scores(components))).max(axis=1)
        ),
        *_attribute_view(pair, rows, permutations),
    ]
    for name, table in (("Image properties", pair.pooled.properties), ("Model outputs", pair.pooled.outputs)):
        if len(table.columns):
            statistics = permutations.mean_difference(moves(normal_scores(table.iloc[rows])))
            views.append(View(name, 1, statistics.max(axis=1)))
    strengths = [pvalues(view.statistics) ** -_EXPONENT for view in views]
    combined = np.log10(np.average(strengths, axis=0, weights=[view.weight for view in views])) / _EXPONENT
    evidence = [Evidence(view.name, pvalue(view.statistics)) for view in views]
    return Outcome("Combined evidence", combined, pvalue(combined), rows, evidence)


def normal_scores(table: pd.DataFrame) -> torch.Tensor:
    """Ranks on the scale of a normal distribution, so that no unit and no wild value matters."""
    return tensor(ndtri((table.rank().to_numpy() - 0.5) / len(table)))


def tails(scores: torch.Tensor) -> torch.Tensor:
    """Columns that grow with the upper tail, then with the lower: they see a change in a part of a set."""
    return torch.cat([scores.exp(), (-scores).exp()], dim=1)


def moves(scores: torch.Tensor) -> torch.Tensor:
    """Columns that grow when the mean rises, when it falls, and with either tail."""
    return torch.cat([scores, -scores, tails(scores)], dim=1)


def _attribute_view(pair: Pair, rows: np.ndarray, permutations: Permutations) -> list[View]:
    probes = fit_probes(pair, pair.fold).only_revealed()
    if not probes.targets:
        return []
    differences = permutations.mean_difference(probes.beliefs()[tensor(rows)])
    # A log likelihood ratio plus a log prior: a better probe is likelier to show a shift.
    statistics = (differences**2 / 2 + 2 * np.log(probes.skill)).max(axis=1)
    columns = ", ".join(dict.fromkeys(spoken(target.column) for target in probes.targets))
    return [View(f"Visible attributes ({columns})", 3, statistics)]
