from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core.checks.shift.explanation.table_groups import concentration, newcomers
from shiftwatch.core.stats.pairing import pair_up
from tests.builders import clustered


def sited(rng, patients, sites, name):
    sample = clustered(rng, patients, each=3, name=name)
    return replace(sample, attributes=pd.DataFrame({"site": np.repeat(rng.choice(sites, patients), 3)}))


def test_a_group_that_the_reference_lacks_is_counted():
    rng = np.random.default_rng(0)
    deployment = sited(rng, 60, ["a", "New"], "q")
    [found] = newcomers(pair_up(sited(rng, 200, ["A"], "p"), deployment, rng))
    assert (found.group, found.reference) == ("New", 0)
    assert found.deployment == pytest.approx((deployment.attributes.site == "New").mean())


def test_a_change_is_tied_to_a_site_only_if_it_is_there():
    planted, by_chance = [], []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        pair = pair_up(*(sited(rng, 80, list("ABCD"), name) for name in "pq"), rng)
        # By patient, which would fool a test that counted images.
        luck = rng.random(pair.patient.max() + 1)[pair.patient]
        planted.append(
            "site 'C'" in concentration(pair, luck < np.where(pair.pooled.attributes.site == "C", 0.9, 0.1))
        )
        by_chance.append(bool(concentration(pair, luck < 0.3) or newcomers(pair)))
    assert np.mean(planted) >= 0.9 and np.mean(by_chance) <= 0.05
