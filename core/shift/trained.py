"""What C2ST and MMDD share: half of the patients teach a network, and the other half are tested."""

from dataclasses import dataclass

import numpy as np

from ..networks.device import tensor
from ..networks.learners import FeatureLearner, Learner, PixelLearner
from .methods import METHODS
from .pairing import Pair, deal
from .permutation import Permutations, TooFewPatientsError, permutation_count
from .result import Settings

SPLIT_NOTE = "Half of the patients trained the test's network. The p-value comes from the other half."


@dataclass(frozen=True)
class Split:
    training: list[np.ndarray]
    """Reference rows, then deployment rows."""
    validation: list[np.ndarray]
    test: np.ndarray
    permutations: Permutations


def split_patients(pair: Pair, settings: Settings, rng: np.random.Generator) -> Split:
    # Of ten hands, the odd ones are tested and the first validates.
    hand = deal(pair.membership, 10, rng)[pair.patient]
    test = np.flatnonzero(pair.tested & (hand % 2 == 1))
    permutations = Permutations(
        pair.patient[test], pair.deployed[test], permutation_count(settings), rng, settings.alpha
    )
    training, validation = (
        [np.flatnonzero(chosen & (pair.deployed == side)) for side in (False, True)]
        for chosen in ((hand % 2 == 0) & (hand > 0), hand == 0)
    )
    if not all(map(len, (*training, *validation))):
        raise TooFewPatientsError
    return Split(training, validation, test, permutations)


def learner_for(
    pair: Pair,
    settings: Settings,
    rng: np.random.Generator,
    *,
    outputs: int,
    hidden: int = 0,
) -> Learner:
    if settings.network is None:
        return FeatureLearner(pair.scaling.to_unit(tensor(pair.pooled.features)), outputs, rng, hidden=hidden)
    load, size = pair.load, settings.resolution or METHODS[settings.method].resolution
    assert load is not None and size is not None
    return PixelLearner(
        lambda rows: load(pair.pooled.pictures[rows], size), settings.network, size, outputs, rng
    )
