from dataclasses import replace

import numpy as np
import pandas as pd

from shiftwatch.core.checks.shift.comparison import compare, pvalue_of
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.stats.sample import Faults
from tests.builders import clustered


def test_probes_add_power_and_need_only_the_reference():
    found = {True: 0, False: 0}
    for seed in range(40):
        rng = np.random.default_rng(seed)
        reference = clustered(rng, 400, width=100)
        deployment = replace(clustered(rng, 30, name="q", move=0.9, width=100), attributes=pd.DataFrame())
        for known in found:
            side = reference if known else replace(reference, attributes=pd.DataFrame())
            found[known] += pvalue_of(side, deployment, Settings(seed=seed, permutations=199)) <= 0.05
    assert found[True] >= found[False] + 8


def test_a_fault_is_found_along_its_direction_and_its_teachers_raise_no_alarm():
    def alarms(move, teach):
        found = []
        for seed in range(60):
            rng = np.random.default_rng(seed)
            reference, deployment = (
                replace(clustered(rng, 12, 3, width=200, **own), attributes=pd.DataFrame())
                for own in ({}, {"name": "q", "move": move})
            )
            # As with a real fault, the change depends on the image that it was tried on.
            changes = (5 * np.eye(200)[0] - 0.5 * reference.features[:24:3])[:, None].astype(np.float32)
            faults = Faults(reference.patients[:24:3], changes) if teach else None
            result = compare(
                replace(reference, faults=faults), deployment, Settings(seed=seed, permutations=199)
            )
            found.append(result.shifted)
        return sum(found)

    assert alarms(0, True) <= 8
    assert alarms(2, True) >= alarms(2, False) + 10
