import numpy as np
import pytest

from shiftwatch.core.checks.sample_size.draws import OutOfPatientsError, Population


def test_draws_use_disjoint_patients_once_and_reach_the_share():
    rng = np.random.default_rng(0)
    patients = np.repeat(np.arange(400), rng.integers(1, 6, 400))
    population, shares = Population(patients, np.ones(len(patients), bool), patients % 4 == 0, 0.6), []
    for _ in range(100):
        first, second = population.draw(100, 40, rng)
        assert len(set(patients[np.r_[first, second]])) == 140
        shares.append([population.affected[rows].mean() for rows in (first, second)])
    assert np.mean(shares, axis=0) == pytest.approx([0.25, 0.6], abs=0.025)
    with pytest.raises(OutOfPatientsError):
        population.draw(100, 250, rng)
