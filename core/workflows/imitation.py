"""Reference images with a property changed on purpose, to learn what that change does to their features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..images.corruptions import Corruption
from ..images.imageset import ImageSet
from ..impact.investigation import Imitate
from ..impact.properties import PropertyChange
from ..networks.encoder import Encoder
from ..networks.features import encode
from ..parallel import in_order
from ..shift.sample import Faults, Sample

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


def with_faults(sample: Sample, reference: ImageSet, encoder: Encoder, *, crop: bool) -> Sample:
    """The reference's sample, with the faults tried on a few of its images that their hashes pick."""
    order = np.argsort(sample.pictures, kind="stable")
    rows = order[~pd.Series(sample.patients[order]).duplicated()][:_FAULTY_IMAGES]
    some = reference.select(rows)
    stages = in_order(lambda fault: encode(some.with_corruption(fault), encoder, crop=crop).stages, _FAULTS)
    changed = np.stack(list(stages), axis=1)
    return replace(sample, faults=Faults(sample.patients[rows], changed - sample.features[rows, None]))


def imitator(reference: ImageSet, encoder: Encoder, *, crop: bool) -> Imitate:
    def imitate(pictures: np.ndarray, change: PropertyChange) -> tuple[np.ndarray, pd.DataFrame]:
        corruption = Corruption(*change.corruption) if change.corruption else None
        features = encode(reference.showing(pictures).with_corruption(corruption), encoder, crop=crop)
        return features.stages, features.properties

    return imitate
