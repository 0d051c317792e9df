from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from shiftwatch.core.checks.shift.comparison import compare
from shiftwatch.core.checks.shift.settings import Settings
from tests.builders import clustered


def test_identical_scores_give_distance_zero_and_p_one():
    rng = np.random.default_rng(0)
    sides = [clustered(rng, 130), clustered(rng, 31, name="q")]
    result = compare(
        *(replace(s, outputs=pd.DataFrame({"score": np.ones(len(s))})) for s in sides), Settings("muks")
    )
    assert (result.statistic, result.pvalue) == (0, 1)


def test_muks_corrects_for_classes_but_not_for_a_complement():
    rng = np.random.default_rng(0)
    sides = [clustered(rng, 60, scores=3), clustered(rng, 60, name="q", move=3, scores=3)]
    assert compare(*sides, Settings("muks")).pvalue == pytest.approx(0.003)
    two = [
        replace(s, outputs=pd.DataFrame({"a": s.outputs.score_0, "b": 1 - s.outputs.score_0})) for s in sides
    ]
    assert compare(*two, Settings("muks")).pvalue == 0.001
