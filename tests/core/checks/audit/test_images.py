import numpy as np

from shiftwatch.core import open_images
from shiftwatch.core.checks.audit.images import changed_images
from tests.builders import folder_of, noise, save


def test_the_part_that_changed_is_found_and_no_part_is_invented(tmp_path):
    reference, field = open_images(folder_of(tmp_path / "a", 60)), folder_of(tmp_path / "b", 50, seed=1)
    assert changed_images([open_images(field)], reference) is None
    for number in range(10):
        save(field / f"secret1x{number:03}_0.png", noise([2, number], 60))
    chosen = changed_images([open_images(field)], reference).chosen
    assert chosen[:10].all() and np.mean(chosen[10:]) < 1 / 3
