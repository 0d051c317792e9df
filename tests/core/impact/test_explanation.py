from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import open_images, shift_test
from shiftwatch.core.images.corruptions import Corruption
from shiftwatch.core.impact.explanation import explain
from shiftwatch.core.impact.table_groups import concentration, newcomers
from shiftwatch.core.shift.pairing import pair_up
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


@pytest.fixture
def chest(data, warm):
    images = open_images(data / "nih-chest")
    images = images.select(images.table.groupby("patient").head(1).sample(700, random_state=0).index)
    field = images.select(range(400, 700))
    return images.select(range(400)), replace(field, table=field.table[["file", "patient"]]), field.table


@pytest.mark.parametrize(
    ("kind", "level", "words"),
    [
        ("exposure", (0.7, 1), "darker"),
        ("blur", (1,), "blurred"),
        ("noise", (4,), "noisier"),
        ("colour", (1.1, 0.9), "red cast"),
    ],
)
def test_the_first_sentence_names_a_planted_fault(chest, kind, level, words):
    reference, field, _ = chest
    result = shift_test(reference, field.select(range(50)).with_corruption(Corruption(kind, level)))
    assert words in result.explanation.causes[0].sentence


def test_more_women_are_named_from_images_alone(chest):
    reference, field, hidden = chest
    cause = shift_test(reference, field.select(hidden.sex == "F")).explanation.causes[0]
    assert (
        cause.sentence.startswith("Women: ") and "an estimated" in cause.sentence and cause.interval[1] > 0.9
    )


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


def test_nothing_is_estimated_from_images_of_another_kind(chest, data):
    reference, _, _ = chest
    blood = open_images(data / "blood", one_per_patient=True).select(range(30))
    found = shift_test(reference, replace(blood, table=blood.table[["file", "patient"]])).explanation
    assert {mix.basis for mix in found.mix} <= {"withheld", "hidden"}
    assert found.causes and all(cause.kind != "attribute" for cause in found.causes)
