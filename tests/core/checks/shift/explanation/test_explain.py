from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps

from shiftwatch.core import open_images, shift_test
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.shift.explanation.explain import explain
from shiftwatch.core.checks.shift.explanation.sentences import about_mix
from shiftwatch.core.checks.shift.explanation.table_groups import concentration, newcomers
from shiftwatch.core.stats.pairing import pair_up
from tests.builders import clustered, save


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


@pytest.mark.parametrize(
    "fault",
    [ImageOps.invert, lambda picture: picture.point(lambda v: v**1.5 / 16)],
    ids=["inverted", "darker"],
)
def test_a_fault_in_some_images_invents_no_change_in_the_patients(chest, tmp_path, fault):
    reference, field, _ = chest
    for row in range(150):
        picture = Image.fromarray(field.original(row).eight_bit())
        save(tmp_path / "field" / f"{row}.png", fault(picture) if row < 60 else picture)
    found = shift_test(reference, open_images(tmp_path / "field", one_per_patient=True)).explanation
    assert found.causes and all(cause.kind != "attribute" for cause in found.causes)
    assert [mix.basis for mix in found.mix if mix.column == "sex"] == ["withheld"]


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
