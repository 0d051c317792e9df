"""Reference images with a property changed on purpose, to learn what that change does to their features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...cases.image_set import ImageSet
from ...cases.pixels.corruptions import Corruption
from ...networks.encoder import Encoder
from ...networks.features import encode, encoded
from ...parallel import in_order
from ...stats.sample import Faults, Sample
from .explanation.investigation import TryChange
from .explanation.properties import PropertyChange

# Each also stands for its opposite, which moves the features the other way.
_FAULTS = (
    Corruption("exposure", (0.75, 1)),
    Corruption("exposure", (1, 0.75)),
    Corruption("gamma", (1.3,)),
    Corruption("colour", (1.12, 1)),
    Corruption("colour", (1, 1.12)),
    Corruption("blur", (0.7,)),
    Corruption("noise", (4,)),
    Corruption("jpeg", (30,)),
)
_FAULTY_IMAGES = 8


def with_faults(sample: Sample, reference: ImageSet, encoder: Encoder) -> Sample:
    """The reference's sample, with the faults tried on a few of its images that their hashes pick."""
    order = np.argsort(sample.pictures, kind="stable")
    rows = order[~pd.Series(sample.patients[order]).duplicated()][:_FAULTY_IMAGES]
    some = reference.select(rows)
    values = in_order(
        lambda fault: encoded(replace(some, corruption=fault), encoder, stage="Trying usual faults"), _FAULTS
    )
    changed = np.stack(list(values), axis=1)[..., : sample.features.shape[1]]
    return replace(sample, faults=Faults(sample.patients[rows], changed - sample.features[rows, None]))


def change_trier(reference: ImageSet, encoder: Encoder) -> TryChange:
    def try_change(pictures: np.ndarray, change: PropertyChange) -> tuple[np.ndarray, pd.DataFrame]:
        corruption = Corruption(*change.corruption) if change.corruption else None
        features = encode(reference.showing(pictures).with_corruption(corruption), encoder)
        return features.stages, features.properties

    return try_change
