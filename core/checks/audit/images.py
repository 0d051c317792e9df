"""What the images themselves say about where to look."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...cases.cases import stacked
from ...cases.image_set import ImageSet, decoded_alike
from ...networks.arrays import Array, placed
from ...networks.default_encoder import default_encoder
from ...networks.features import encode
from ...stats.intervals import measured_proportion, weighted_sum
from ...stats.pairing import FOLDS
from ...stats.probes import cross_fitted
from .frame import Focus

_USUAL_SHARE = 0.95
# More are no longer a part to concentrate on.
_MOST_CHANGED = 0.6


def changed_images(sets: Sequence[ImageSet], reference: ImageSet) -> Focus | None:
    """The cases that a probe tells from the reference, if they are a part and not all."""
    features, patient, own = case_features([reference, *sets])
    sides, fold = own * 1.0, patient % FOLDS
    balanced = np.where(own, 1 / own.sum(), 1 / (~own).sum()) / 2
    scores = pd.Series(cross_fitted(features, sides[:, None], balanced, fold)[:, 0])
    # Each fold has a model of its own, and so an offset of its own.
    scores -= pd.Series(fold).map(scores[~own].groupby(fold[~own]).median()).fillna(0)
    unusual = (scores > scores[~own].quantile(_USUAL_SHARE)).to_numpy()
    excess = weighted_sum(
        [measured_proportion(unusual[side], patient[side]) for side in (own, ~own)], [1, -1]
    )
    # The folds share their teachers, so chance does more than the interval allows for.
    is_a_part = excess(0.99).low > 0 and unusual[own].mean() <= _MOST_CHANGED
    return Focus("Images unlike the reference", unusual[own]) if is_a_part else None


def case_features(sets: Sequence[ImageSet]) -> tuple[Array, np.ndarray, np.ndarray]:
    """A row a case, with its patient, and a mask of those that are not the first set's."""
    encoder = default_encoder()
    by_case = [
        pd.DataFrame(encode(each, encoder).stages).groupby(each.case_numbers()).mean().to_numpy()
        for each in decoded_alike(*sets)
    ]
    features = np.concatenate(by_case)
    features = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6) / np.sqrt(features.shape[1])
    return (
        placed(features),
        stacked(sets).patient_codes()[0],
        np.arange(len(features)) >= len(by_case[0]),
    )
