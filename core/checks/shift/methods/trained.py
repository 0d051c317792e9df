"""What C2ST and MMDD share: half of the patients teach a network, and the other half are tested."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....networks.arrays import array, placed
from ....networks.device import tensor
from ....networks.learners import FeatureLearner, Learner, PixelLearner
from ....stats.pairing import Pair
from ....stats.permutation import Permutations, TooFewPatientsError
from ..settings import Settings
from .outcome import permutation_count

SPLIT_NOTE = "Some of the patients trained the test's network. The p-value comes from the others alone."


@dataclass(frozen=True)
class Split:
    training: list[np.ndarray]
    """Reference rows, then deployment rows."""
    validation: list[np.ndarray]
    test: np.ndarray
    permutations: Permutations


def split_patients(pair: Pair, settings: Settings, rng: np.random.Generator) -> Split:
    # Each patient's place, from 0 to 1, among those in the same set or sets. The first ones validate.
    kinds = pd.Series(rng.random(len(pair.membership))).groupby(pair.membership)
    place = ((kinds.rank() - 0.5) / kinds.transform("size")).to_numpy()[pair.patient]
    test = np.flatnonzero(pair.tested & (place >= settings.training_share))
    permutations = Permutations(pair.shuffles(permutation_count(settings), rng, test), settings.alpha)
    validating = place < settings.training_share / 5
    training, validation = (
        [np.flatnonzero(chosen & (pair.deployed == side)) for side in (False, True)]
        for chosen in (~validating & (place < settings.training_share), validating)
    )
    if not all(map(len, (*training, *validation))):
        raise TooFewPatientsError
    return Split(training, validation, test, permutations)


def learner_for(
    pair: Pair, settings: Settings, rng: np.random.Generator, *, outputs: int, hidden: int = 0
) -> Learner:
    if settings.network is None:
        return FeatureLearner(
            tensor(array(pair.scaling.to_unit(placed(pair.pooled.features)))), outputs, rng, hidden=hidden
        )
    load, size = pair.load, settings.pixels
    assert load is not None and size is not None

    def pixels(rows: np.ndarray) -> np.ndarray:
        return load(pair.pooled.pictures[rows], size)

    return PixelLearner(pixels, settings.network, size, outputs, rng, embedding=hidden > 0)
