from shiftwatch.core.checks.sample_size.detection import size_for


def test_the_needed_size_is_interpolated_and_never_extrapolated():
    assert size_for(0.8, [10, 40, 160], [0.2, 0.7, 0.9]) == 80
    assert size_for(0.8, [10, 40], [0.2, 0.7]) is None
