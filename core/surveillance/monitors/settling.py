"""How many more labels would settle a claim."""

import math

import numpy as np

from ...stats.intervals import Metric

_SUPPOSED_GAP, _Z = 0.05, 1.645
_MOST = 100_000
_COUNTED_AMONG = {
    "sensitivity": "positive cases",
    "specificity": "negative cases",
    "ppv": "flagged cases",
    "npv": "cleared cases",
    "auc": "cases of the rarer class",
}


def labels_to_settle(
    name: str, claim: float, metric: Metric | None = None, cases: int = 0, alpha: float = 0.05
) -> str:
    """An interval narrows with the root of the number of labels. `alpha` is the level of an alarm."""
    if metric is None or np.isnan(value := metric().estimate):
        needed = _rounded(_Z**2 * max(claim * (1 - claim), _SUPPOSED_GAP) / _SUPPOSED_GAP**2)
        among = _COUNTED_AMONG.get(name, "cases")
        return f"Labels for about {needed:,} {among} would settle it, if the true value is 5 points above the claim."
    reach = value - metric(0.9).low if value >= claim else metric(1 - 2 * alpha).high - value
    more = cases * ((reach / max(abs(value - claim), 1e-9)) ** 2 - 1)
    if more > _MOST:
        return f"It is so near the claim that {_MOST:,} more labels would not settle it."
    return f"If it stays there, about {_rounded(more):,} more labelled cases would settle it."


def _rounded(number: float) -> int:
    """Up, to two digits."""
    step = 10 ** max(int(math.log10(max(number, 1))) - 1, 1)
    return step * math.ceil(max(number, 1) / step)
