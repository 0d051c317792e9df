"""Hundreds of simulated tests share one pool, so its features are scaled and shortened once."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...networks.scaling import Scaling
from ...stats.sample import Faults, Sample

# The others vary too little for any aspect of the default test to give them weight.
_COMPONENTS = 256
_MOST_FITTED = 4000


def condensed(pool: Sample) -> Sample:
    """With the leading principal components of each encoder's features in their place, and numbers for hashes."""
    scaling, axes = _axes(pool.features)
    patients, names = pd.factorize(pool.patients)
    faults = pool.faults and Faults(
        pd.Index(names).get_indexer(pool.faults.patients), pool.faults.changes / scaling.spread @ axes
    )
    pictures, features = pd.factorize(pool.pictures, sort=True)[0], scaling(pool.features) @ axes
    pool = replace(
        pool, patients=patients, pictures=pictures, features=features, faults=faults, is_scaled=True
    )
    if pool.strong_features is None:
        return pool
    scaling, axes = _axes(pool.strong_features)
    return replace(pool, strong_features=scaling(pool.strong_features) @ axes)


def _axes(features: np.ndarray) -> tuple[Scaling, np.ndarray]:
    scaling = Scaling.of(some := features[:: len(features) // _MOST_FITTED + 1])
    scaled = scaling(some)
    return scaling, np.linalg.eigh(scaled.T @ scaled).eigenvectors[:, -_COMPONENTS:].copy()
