"""Multiple univariate Kolmogorov-Smirnov tests on the model's outputs (Koch et al. 2024, equation 7)."""

import numpy as np

from ....errors import InputError
from ....stats.pairing import Pair
from ....stats.permutation import Permutations, pvalue
from ....wording import capitalised, spoken
from ..result import Evidence
from ..settings import Settings
from .outcome import Outcome, permutation_count


def muks(pair: Pair, settings: Settings, rng: np.random.Generator) -> Outcome:
    """p = min(1, C x the smallest p), each p from permuting patients."""
    rows = np.flatnonzero(pair.tested)
    outputs = pair.pooled.outputs.iloc[rows]
    if not len(outputs.columns):
        raise InputError(
            "MUKS needs the same model outputs for both sets. Add them, or use the method 'auto'."
        )
    if len(outputs.columns) == 2 and np.allclose(outputs.sum(axis=1), 1, atol=0.011):
        outputs = outputs.iloc[:, 1:]  # The first class's column says the same again.
    count = permutation_count(settings, len(outputs.columns))
    permutations = Permutations(pair.shuffles(count, rng), settings.alpha)
    distances = {column: permutations.ks_distance(outputs[column].to_numpy(float)) for column in outputs}
    found = {column: pvalue(statistics) for column, statistics in distances.items()}
    clearest = min(found, key=lambda column: found[column])
    evidence = [Evidence(capitalised(spoken(str(column))), p) for column, p in found.items()]
    corrected = min(1.0, len(found) * found[clearest])
    return Outcome("Kolmogorov-Smirnov distance", distances[clearest], corrected, rows, evidence)
