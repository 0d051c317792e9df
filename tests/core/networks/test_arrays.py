import numpy as np
import pytest

from shiftwatch.core.networks.arrays import array, placed, smallest, weighted_sums

pytestmark = pytest.mark.usefixtures("either_library")


@pytest.mark.parametrize(("columns", "count"), [(1, 1), (7, 7), (50, 3), (1003, 1), (1003, 10), (1003, 400)])
def test_the_smallest_are_those_of_a_sort_ties_included(columns, count):
    values = np.random.default_rng(0).integers(500, size=(40, columns)).astype(np.float32)
    found, places = map(array, smallest(placed(values), count))
    np.testing.assert_array_equal(found, np.sort(values)[:, :count])
    np.testing.assert_array_equal(np.take_along_axis(values, places, 1), found)
    assert all(len(set(row)) == count for row in places)


def test_weighted_sums_by_hand():
    values, rows = placed(np.array([[1.0], [10], [100]])), np.array([2, 0, 1, 2])
    assert array(weighted_sums(values, rows, np.array([0, 1]), np.array([2, 1, 3, 0.5]))).tolist() == [
        [200],
        [81],
    ]
