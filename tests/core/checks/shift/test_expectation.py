import numpy as np
import pytest

from shiftwatch.core import InputError, open_images, shift_test
from tests.builders import folder_of, noise, save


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


def test_expected_accuracy_follows_the_threshold(tmp_path):
    sets = with_dark_share(tmp_path / "a", 80, 0.25, 0), with_dark_share(tmp_path / "b", 40, 0.9, 1)
    expected = [shift_test(*sets, threshold=threshold).explanation.expectation for threshold in (None, 0.3)]
    assert [(each.threshold, each.expected) for each in expected] == [
        (0.5, pytest.approx(0.5)),
        (0.3, pytest.approx(1)),
    ]
    with pytest.raises(InputError, match="another scale"):
        shift_test(*sets, threshold=30)
