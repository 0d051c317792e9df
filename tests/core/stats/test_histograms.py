from shiftwatch.core.stats.histograms import histograms


def test_sides_share_their_bins_and_lose_no_value():
    assert histograms([0, 1], [1, 3, 3, 4], bins=2) == [[1, 3], [1, 0], [0.25, 0.75]]
    assert histograms([-9, 1, 3, 99], bins=2, limits=(0, 4)) == [[1, 3], [0.5, 0.5]]
