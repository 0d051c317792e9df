from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core import open_images, shift_test
from shiftwatch.core.images.corruptions import Corruption
from shiftwatch.core.impact.explanation import explain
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
