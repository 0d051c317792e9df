"""What the images themselves say about where to look."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from ...cases.cases import stacked
from ...cases.image_set import ImageSet, decoded_alike
from ...networks.default_encoder import default_encoder
from ...networks.device import array, tensor
from ...networks.features import encode
from ...stats.pairing import FOLDS
from ...stats.probes import cross_fitted
from .frame import Focus

_USUAL_SHARE = 0.95
# Fewer may be chance, and more are no longer a part to concentrate on.
_CHANGED_SHARES = (0.08, 0.6)


def changed_images(sets: Sequence[ImageSet], reference: ImageSet) -> Focus | None:
    """The cases that a probe tells from the reference, if they are a part and not all."""
    features, fold, own = _features([reference, *sets])
    sides = own * 1.0
    balanced = np.where(own, 1 / own.sum(), 1 / (~own).sum()) / 2
    scores = pd.Series(array(cross_fitted(features, tensor(sides[:, None]), balanced, fold))[:, 0])
    # Each fold has a model of its own, and so an offset of its own.
    scores -= pd.Series(fold).map(scores[~own].groupby(fold[~own]).median()).fillna(0)
    changed = (scores[own] > scores[~own].quantile(_USUAL_SHARE)).to_numpy()
    low, high = _CHANGED_SHARES
    return Focus("Images unlike the reference", changed) if low <= changed.mean() <= high else None


def second_opinion(sets: Sequence[ImageSet], reference: ImageSet, truth: np.ndarray) -> np.ndarray:
    """For each case, the score of a probe that learned the reference's `truth`, which is 1, 0 or NaN a case."""
    features, fold, own = _features([reference, *sets])
    targets = np.append(truth, np.full(own.sum(), np.nan))
    taught = np.isfinite(targets) / np.isfinite(targets).sum()
    return array(cross_fitted(features, tensor(np.nan_to_num(targets)[:, None]), taught, fold))[own, 0]


def _features(sets: Sequence[ImageSet]) -> tuple[torch.Tensor, np.ndarray, np.ndarray]:
    """A row a case, with its patient's fold, and a mask of those that are not the first set's."""
    encoder = default_encoder()
    by_case = [
        pd.DataFrame(encode(each, encoder).stages).groupby(each.case_numbers()).mean().to_numpy()
        for each in decoded_alike(*sets)
    ]
    features = np.concatenate(by_case)
    features = (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6) / np.sqrt(features.shape[1])
    return (
        tensor(features),
        stacked(sets).patient_codes()[0] % FOLDS,
        np.arange(len(features)) >= len(by_case[0]),
    )
