import shutil

import numpy as np
import pytest

from shiftwatch.core import InputError, open_images, shift_test
from tests.builders import folder_of, noise, save


@pytest.fixture
def dark_and_bright(tmp_path):
    return open_images(folder_of(tmp_path / "a", 30, level=50)), open_images(
        folder_of(tmp_path / "b", 30, level=200, seed=1)
    )


@pytest.mark.parametrize("method", ["auto", "c2st", "mmdd"])
def test_dark_against_bright_gives_the_smallest_p(dark_and_bright, method):
    result = shift_test(*dark_and_bright, method, permutations=99)
    assert (result.pvalue, result.shifted, len(result.null_distribution)) == (0.01, True, 99)
    assert result.effect_size > 0.99


@pytest.mark.parametrize(
    ("method", "network"),
    [("c2st", "shallow"), ("c2st", "resnet18"), ("mmdd", "shallow"), ("mmdd", "resnet50")],
)
def test_end_to_end_training_finds_it_too(dark_and_bright, method, network):
    epochs = 2 if network == "resnet50" else 15
    assert shift_test(*dark_and_bright, method, network=network, resolution=64, epochs=epochs).shifted


def test_unknown_patients_are_refused_with_the_choices(tmp_path):
    images = open_images(save(tmp_path / "a" / "x.png", noise(0)).parent)
    with pytest.raises(InputError, match=r"--patient\).*--patient-pattern.*--one-per-patient"):
        shift_test(images, images)


def test_renamed_copies_are_overlap_and_no_alarm(tmp_path):
    original = folder_of(tmp_path / "a", 20)
    (tmp_path / "b").mkdir()
    for number, file in enumerate(original.glob("*.png")):
        shutil.copy(file, tmp_path / "b" / f"{number}.png")
    for source in (original, tmp_path / "b"):
        result = shift_test(open_images(original), open_images(source, one_per_patient=True))
        assert not result.shifted
        assert "overlap" in result.notes[0] and "20 images" in result.notes[0]


def test_blank_and_infinite_scores_are_counted_and_block_nothing(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 10, score=np.linspace(0, 1, 10)))
    deployment = open_images(folder_of(tmp_path / "b", 10, seed=1, score=["", "inf", *["0.5"] * 8]))
    assert "rows 2 and 3" in shift_test(reference, deployment, "muks").notes[0]
    result = shift_test(reference, deployment)
    assert "rows 2 and 3" in result.notes[0]
    assert "Model outputs" in [part.name for part in result.evidence]


def test_very_different_losses_are_flagged(tmp_path):
    damaged = folder_of(tmp_path / "b", 10, seed=1)
    for file in sorted(damaged.glob("*.png"))[:3]:
        file.write_bytes(b"")
    result = shift_test(open_images(folder_of(tmp_path / "a", 10)), open_images(damaged))
    assert "0% of the reference and 30% of the deployment set" in result.notes[-1]


def test_a_file_changed_after_opening_is_noticed(dark_and_bright):
    reference, deployment = dark_and_bright
    save(reference.folder / reference.table.file[3], noise(99))
    with pytest.raises(InputError, match="has changed"):
        shift_test(reference, deployment)


def test_a_real_quality_shift_is_found(quality_shift, warm):
    assert shift_test(*map(open_images, quality_shift)).pvalue <= 0.005


def test_random_splits_of_real_patients_alarm_at_the_stated_rate(quality_shift, warm):
    """At a true rate of 5% this fails once in 230 times; at 20%, 79 times in 80."""
    images, alarms = open_images(quality_shift[0]), 0
    patients = images.table.patient
    for seed in range(100):
        chosen = np.random.default_rng(seed).permutation(patients.unique())
        sides = (images.select(patients.isin(part)) for part in (chosen[:25], chosen[25:50]))
        alarms += shift_test(*sides, seed=seed, permutations=199).shifted
    assert alarms <= 11
