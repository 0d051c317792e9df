"""Times and numbers as every report writes them."""

import math
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..stats.intervals import Interval


def moment(when: datetime) -> str:
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def p_text(pvalue: float) -> str:
    return f"{pvalue:.2g}" if pvalue < 0.01 else f"{pvalue:.3f}"


def share_text(share: float) -> str:
    return f"{100 * share:.3g}%"


def metric_text(name: str, value: "Interval") -> str:
    """With its 95% interval, unless it is a fixed value such as a claim."""
    if math.isnan(value.estimate):
        return "not estimable"
    estimate, low, high = (f"{each:.2f}" if name == "auc" else f"{each:.0%}" for each in value[:3])
    if value.low == value.high:
        return f"{value.estimate:g}" if name == "auc" else share_text(value.estimate)
    return f"{estimate} ({low} to {high})"
