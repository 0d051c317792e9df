from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core.checks.shift.explanation.explain import explain
from shiftwatch.core.checks.shift.explanation.sentences import about_mix
from shiftwatch.core.stats.pairing import pair_up
from tests.builders import clustered


def mixture(rng, patients, share, name):
    """Poor quality moves one feature; blood group moves none."""
    sample, poor = clustered(rng, patients, name=name), rng.random(patients) < share
    sample.features[:, 0] += 2 * poor
    attributes = pd.DataFrame(
        {"quality": np.where(poor, "poor", "good"), "blood": rng.choice(["A", "B"], patients)}
    )
    return replace(sample, attributes=attributes)


def test_an_estimated_share_is_corrected_for_the_probes_errors():
    found = []
    for seed in range(60):
        rng = np.random.default_rng(seed)
        deployment = replace(mixture(rng, 120, 0.8, "q"), attributes=pd.DataFrame())
        blood, quality = explain(pair_up(mixture(rng, 400, 0.3, "p"), deployment, rng), False, rng, None).mix
        found.append((quality.deployment, quality.low <= 0.8 <= quality.high, blood.basis == "hidden"))
        assert (quality.group, quality.basis) == ("poor", "estimated")
    estimate, covered, hidden = np.mean(found, axis=0)
    assert estimate == pytest.approx(0.8, abs=0.03) and covered >= 0.88 and hidden >= 0.95


def test_a_column_in_both_tables_is_counted_in_any_spelling():
    rng = np.random.default_rng(0)
    deployment = replace(
        mixture(rng, 40, 1, "q"), attributes=pd.DataFrame({"quality": ["POOR"] * 30 + ["Good"] * 10})
    )
    quality = explain(pair_up(mixture(rng, 200, 0.3, "p"), deployment, rng), False, rng, None).mix[-1]
    assert (quality.basis, quality.deployment) == ("counted", pytest.approx(0.75))


def test_every_share_can_be_recounted_from_the_table():
    """The first ten patients have four images each, and the other thirty have one."""
    rng, patient = np.random.default_rng(0), np.r_[np.repeat(range(10), 4), 10:40]
    table = pd.DataFrame(
        {
            "sex": np.where(patient < 10, "F", "M"),
            "site": np.where(patient < 20, "East", "West"),
            "quality": np.where(np.arange(70) < 14, "poor", "good"),
            "dose": np.arange(70.0),
        }
    )
    table.loc[[0, 1], "sex"] = None
    table.loc[[40, 44, 48], "quality"] = "poor"
    sides = [
        replace(clustered(rng, 70), patients=np.char.add(name, patient.astype(str)), attributes=table)
        for name in "pq"
    ]
    found = explain(pair_up(*sides, rng), False, rng, None).mix
    assert [about_mix(mix, []).partition(" now")[0] for mix in found] == [
        "Average dose over images: 34.5 in the reference, 34.5",
        "Images with quality 'poor': 24% in the reference, 24%",
        "Women: 25% of patients in the reference, 25%",
        "Patients with site 'East': 50% in the reference, 50%",
    ]


def test_a_number_that_few_patients_have_is_not_averaged():
    rng = np.random.default_rng(0)
    reference = replace(
        clustered(rng, 20, 3), attributes=pd.DataFrame({"exam": [7001, 7002, 7003, *[None] * 57]})
    )
    assert not explain(pair_up(reference, clustered(rng, 20, name="q"), rng), False, rng, None).mix
