"""The batch size at which a test reaches a detection rate, from few simulated trials."""

import math

import numpy as np
from scipy.optimize import minimize
from scipy.stats import binomtest, norm

FEWEST = 5


def size_needed(detects, level, trials, reference, most):
    """`detects(size, trial)` simulates one test. Returns infinity if `most` images fall short.

    The size steps down after a hit and up after a miss, so trials gather where the rate is `level`.
    """
    sizes, hits, size = [], [], most / 3
    for trial in range(trials):
        sizes.append(round(size))
        hits.append(detects(sizes[-1], trial))
        step = max(2.5 / (trial + 2) ** 0.7, 0.15)
        size = np.clip(size * math.exp(step * (level - hits[-1])), FEWEST, most)
        largest = [hit for tried, hit in zip(sizes, hits, strict=True) if tried > 0.9 * most]
        if largest and binomtest(sum(largest), len(largest), level, "less").pvalue < 0.001:
            return math.inf
    found = _fitted(np.array(sizes), np.array(hits), level, reference)
    return max(found, FEWEST) if found <= most else math.inf


def _fitted(sizes, hits, level, reference):
    """A probit curve that starts at 5%, in the effective size of the two samples together."""
    effective, start = 1 / (1 / sizes + 1 / reference), norm.ppf(0.05)

    def misfit(logs):
        scale, exponent = np.exp(logs)
        z = start + (norm.ppf(level) - start) * (effective / scale) ** exponent
        # Trials near one size say little of the slope. It is 1/2 for one statistic, and 1 for many.
        prior = (logs[1] - math.log(0.75)) ** 2 / (2 * 0.3**2)
        return prior - norm.logcdf(np.where(hits, z, -z)).sum()

    scale = math.exp(minimize(misfit, np.log([np.median(effective), 0.75]), method="Nelder-Mead").x[0])
    return 1 / (1 / scale - 1 / reference) if scale < reference else math.inf
