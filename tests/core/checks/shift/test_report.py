from dataclasses import replace

import numpy as np

from shiftwatch.core.checks.shift.comparison import compare
from shiftwatch.core.checks.shift.report import banner
from shiftwatch.core.checks.shift.result import Verdict
from shiftwatch.core.checks.shift.settings import Settings
from tests.builders import clustered


def test_the_verdict_cites_the_patients_who_were_tested():
    rng = np.random.default_rng(0)
    people = clustered(rng, 150)
    result = compare(people.take(np.arange(100)), people.take(np.arange(70, 150)), Settings())
    assert "With 50 deployment patients tested" in banner(replace(result, verdict=Verdict.NO_SHIFT)).text
