"""The default test: several views of the images, judged on one set of permutations."""

import numpy as np
from scipy.special import ndtri

from ..networks.device import tensor
from ..wording import spoken
from .kernels import gaussian_kernel
from .pairing import Pair
from .permutation import Outcome, Permutations, permutation_count, pvalue, pvalues
from .probes import fit_probes
from .result import Evidence, Settings


def auto(pair: Pair, settings: Settings, rng: np.random.Generator) -> Outcome:
    rows = np.flatnonzero(pair.tested)
    permutations = Permutations(
        pair.patient[rows], pair.deployed[rows], permutation_count(settings), rng, settings.alpha
    )
    views = {"Overall appearance": permutations.mmd(gaussian_kernel(pair.features[tensor(rows)]))}
    probes = fit_probes(pair)
    if probes.revealed.any():
        differences = permutations.mean_difference(probes.scores[tensor(rows)][:, tensor(probes.revealed)])
        columns = dict.fromkeys(
            t.column for t, seen in zip(probes.targets, probes.revealed, strict=True) if seen
        )
        views[f"Visible attributes ({', '.join(map(spoken, columns))})"] = np.abs(differences).max(axis=1)
    for name, table in (("Image properties", pair.pooled.properties), ("Model outputs", pair.pooled.outputs)):
        if len(table.columns):
            scores = ndtri((table.iloc[rows].rank().to_numpy() - 0.5) / len(rows))
            views[name] = np.abs(permutations.mean_difference(tensor(scores))).max(axis=1)
    combined = np.log10(np.mean([1 / pvalues(statistics) for statistics in views.values()], axis=0))
    evidence = [Evidence(name, pvalue(statistics)) for name, statistics in views.items()]
    return Outcome("Combined evidence", combined, pvalue(combined), rows, evidence)
