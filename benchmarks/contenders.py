"""The tests that the power benchmark compares, each as a function of two sets of rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.common import with_model_scores
from benchmarks.rivals import NETWORKS, last_layer
from shiftwatch.core.checks.shift.comparison import pvalue_of
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.networks.default_encoder import default_encoder, strong_encoder


@dataclass(frozen=True)
class Contender:
    title: str
    trials: int
    """For one shift. A slow test gets fewer."""
    prepare: Callable
    """Takes a shift, and returns a function of reference rows, deployment rows and a seed: was it detected?"""
    is_peer: bool = False


@lru_cache(maxsize=1)
def _sample(shift, effort):
    return shift.sample(default_encoder(), strong_encoder(effort))


def _own(method, shift, *, effort="quick", attributes=True, outputs=False):
    """The deployment side never has attributes."""
    pool = _sample(shift, effort)
    pool = with_model_scores(pool, shift.population().usual) if outputs or method == "muks" else pool
    bare = replace(pool, attributes=pd.DataFrame())

    def detects(first, second, seed):
        reference = (pool if attributes else bare).take(first)
        return pvalue_of(reference, bare.take(second), Settings(method, seed=seed, effort=effort)) <= 0.05

    return detects


def _peer(peer, task, network, shift):
    features = np.concatenate([last_layer(images, network) for images in shift.sets()])

    def detects(first, second, seed):
        return peers.ask(peer, task, reference=features[first], deployment=features[second], seed=seed)[
            "shifted"
        ]

    return detects


AUTO = Contender("auto", 300, partial(_own, "auto"))
AUTO_BARE = Contender("auto, no attributes", 300, partial(_own, "auto", attributes=False))
THOROUGH = [
    Contender(title, 200, partial(_own, "auto", effort="thorough", **options))
    for title, options in (
        ("thorough", {}),
        ("thorough, no attributes", {"attributes": False}),
        ("thorough, with outputs", {"outputs": True}),
    )
]
RIVALS = [
    *(
        Contender(f"{title}, {network}", trials, partial(_peer, peer, task, network), is_peer=True)
        for title, peer, task, trials in (
            ("MMD", "dataeval", "dataeval_mmd", 200),
            ("Classifier", "alibi", "alibi_classifier", 100),
            ("KS", "alibi", "alibi_ks", 40),
        )
        for network in NETWORKS
    ),
    *(Contender(method.upper(), 80, partial(_own, method)) for method in ("c2st", "mmdd", "muks")),
]
