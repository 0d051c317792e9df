from dataclasses import replace

import numpy as np
from scipy import stats

from tests.builders import clustered


def by_class(rng, first, second, start=0):
    """Numbered from `start`, one class before the other."""
    sample = clustered(rng, first + second)
    sample.features[:first, :3] += 4
    return scored(sample, patients=np.array([f"p{start + n}" for n in range(len(sample))], dtype=object))


def again(sample, rng, move=0.0, noise=0.3):
    """New images of the same patients."""
    features = sample.features + noise * rng.normal(size=sample.features.shape).astype(np.float32)
    features[:, 0] += move
    return scored(
        sample, features=features, pictures=np.array([rng.bytes(8).hex() for _ in features], object)
    )


def scored(sample, **changes):
    sample = replace(sample, **changes)
    return replace(sample, outputs=sample.properties.assign(score=sample.features[:, 0])[["score"]])


def few_enough(alarms, alpha=0.05):
    return sum(alarms) <= stats.binom.ppf(0.995, len(alarms), alpha)
