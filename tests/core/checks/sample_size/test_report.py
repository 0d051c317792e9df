from shiftwatch.core.checks.sample_size.report import banner
from shiftwatch.core.checks.sample_size.result import (
    Curve,
    PowerResult,
    Rate,
)
from shiftwatch.core.verdicts import Level


def test_the_headline_covers_every_shift_by_its_best_test():
    def verdict(*sizes):
        curves = [
            Curve(test, f"factor {factor}", [Rate(5, 0, 0.3, 0.2, 0.4)], [], size and size + handicap)
            for test, handicap in (("C2ST", 20), ("Automatic", 0))
            for factor, size in zip((5, 10, 100), sizes, strict=True)
        ]
        return banner(PowerResult(curves, {}, 100, 60, 0.05, 0))

    found = verdict(90, 40, 12)
    assert found.headline == "A batch needs 12 to 90 patients, depending on the shift"
    assert "Factor 10: about 40 patients" in found.text and "C2ST" not in found.text
    found = verdict(None, 40, 12)
    assert found.level is Level.UNKNOWN and found.headline.startswith("1 of 3 shifts takes larger batches")
    assert "Factor 100: about 12 patients" in found.text
