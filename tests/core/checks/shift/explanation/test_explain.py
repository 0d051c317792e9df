from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps

from shiftwatch.core import InputError, open_images, shift_test
from shiftwatch.core.cases.pixels.corruptions import Corruption
from tests.builders import folder_of, noise, save


@pytest.fixture
def chest(data, warm):
    images = open_images(data / "nih-chest")
    images = images.select(images.table.groupby("patient").head(1).sample(700, random_state=0).index)
    field = images.select(range(400, 700))
    return images.select(range(400)), replace(field, table=field.table[["file", "patient"]]), field.table


def with_dark_share(folder, patients, share, seed):
    """The model is right from a threshold of 0.3 on. At 0.5 it misses every positive."""
    dark, label = np.arange(patients) < share * patients, np.arange(patients) % 2
    folder_of(
        folder,
        patients,
        seed=seed,
        label=label,
        score=0.1 + 0.3 * label,
        quality=np.where(dark, "poor", "good"),
    )
    for number in np.flatnonzero(dark):
        save(folder / f"secret{seed}x{number:03}_0.png", noise([seed, number], 60))
    return open_images(folder)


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


def test_nothing_is_estimated_from_images_of_another_kind(chest, data):
    reference, _, _ = chest
    blood = open_images(data / "blood", one_per_patient=True).select(range(30))
    found = shift_test(reference, replace(blood, table=blood.table[["file", "patient"]])).explanation
    assert {mix.basis for mix in found.mix} <= {"withheld", "hidden"}
    assert found.causes and all(cause.kind != "attribute" for cause in found.causes)


def test_expected_accuracy_follows_the_threshold(tmp_path):
    sets = with_dark_share(tmp_path / "a", 80, 0.25, 0), with_dark_share(tmp_path / "b", 40, 0.9, 1)
    expected = [shift_test(*sets, threshold=threshold).explanation.expectation for threshold in (None, 0.3)]
    assert [(each.threshold, each.expected) for each in expected] == [
        (0.5, pytest.approx(0.5)),
        (0.3, pytest.approx(1)),
    ]
    with pytest.raises(InputError, match="another scale"):
        shift_test(*sets, threshold=30)


def test_a_counted_change_of_view_ranks_above_a_new_kind_of_image(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 40, view="PA"))
    folder = folder_of(tmp_path / "b", 20, seed=1, view="AP")
    for number, file in enumerate(folder.glob("*.png")):
        save(file, noise(number) // 4 + 160 * (np.arange(32) // 8 % 2).astype(np.uint8)[:, None, None])
    first, *others = shift_test(reference, open_images(folder)).explanation.causes
    assert (
        first.sentence.startswith("Images with view 'AP': 0% in the reference, 100% now") and first.examples
    )
    assert others and "view" not in [cause.subject for cause in others]
