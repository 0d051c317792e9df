"""Reference images with a property changed on purpose, to learn what that change does to their features."""

import numpy as np
import pandas as pd

from ..images.corruptions import Corruption
from ..images.imageset import ImageSet
from ..impact.explanation import Imitate
from ..impact.properties import PropertyChange
from ..networks.encoder import Encoder
from ..networks.features import encode


def imitator(reference: ImageSet, encoder: Encoder, *, crop: bool) -> Imitate:
    def imitate(pictures: np.ndarray, change: PropertyChange) -> tuple[np.ndarray, pd.DataFrame]:
        corruption = Corruption(*change.corruption) if change.corruption else None
        features = encode(reference.showing(pictures).with_corruption(corruption), encoder, crop=crop)
        return features.stages, features.properties

    return imitate
