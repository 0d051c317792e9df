"""What the pattern of missing labels allows. Weights need labels that follow the device's answer or a known chance."""

import numpy as np
import pandas as pd

from ...cases.columns import column_in
from ...cases.judging.answers import Answers
from ...stats.partial_labels import MOST_UNREPRESENTED

MOST_WITHOUT_RESULT = 0.05
MOST_UNGRADED = _MOST_HIDDEN = 0.1
BY_TRUTH = (
    "Nearly all cleared cases that have a label are positive, so they seem to have got it for being positive. "
    "Sensitivity is counted as if every positive case had one. Label the negative cases too, or draw an audit."
)


def labelled_shares(answers: Answers) -> tuple[float, float]:
    """Among flagged cases and among the others. NaN where there are none."""
    said = answers.said_of_all
    flagged, cleared = (
        (said[answers.rows] == side).sum() / ((said == side).sum() or np.nan) for side in (1, 0)
    )
    return flagged, cleared


def follow_the_truth(answers: Answers) -> bool:
    """As when a cancer register is the only source for cleared cases: then nearly all of those labels are positive."""
    if answers.positive is None or answers.flagged is None or np.isfinite(answers.chance_of_all).any():
        return False
    missed, (flagged, cleared) = answers.positive[~answers.flagged], labelled_shares(answers)
    if not 0 < cleared < 1:
        return False
    return bool(answers.positive.all() or (cleared < 0.8 * flagged and missed.mean() >= 0.8))


def places_of(table: pd.DataFrame) -> list[np.ndarray]:
    """Codes for each case's site and month, as far as the table has them."""
    sites = [table[name] for name in [column_in(table, "site")] if name]
    months = [table["date"].dt.to_period("M")] if "date" in table else []
    return [pd.factorize(each)[0] for each in (*sites, *months)]


def why_not_estimable(answers: Answers) -> str:
    shares = dict(zip(("flagged", "cleared"), labelled_shares(answers), strict=True))
    lacking = next((f"No {side} case has a label" for side, share in shares.items() if share == 0), "")
    return (
        f"{lacking or 'No label stands for some of the flagged or cleared cases'}, so sensitivity and specificity "
        "are not estimable. An audit of all these cases would settle them."
    )


def left_out_words(share: float) -> str:
    if share <= MOST_UNREPRESENTED:
        return ""
    return (
        f"The figures leave out {share:.0%} of the cases: those of sites or months in which the flagged or the cleared "
        "ones have no labels. The device may do otherwise there, and an audit would show it."
    )


def _ungraded(answers: Answers) -> np.ndarray:
    ungraded = answers.drawn_of_all.copy()
    ungraded[answers.rows] = False
    return ungraded


def ungraded_part(answers: Answers) -> float:
    """The share of the cleared cases for which drawn ones without a grade stand."""
    cleared = answers.said_of_all == 0
    return float((1 / answers.chance_of_all[_ungraded(answers) & cleared]).sum() / max(cleared.sum(), 1))


def ungraded_words(answers: Answers, cost: float = 0) -> str:
    """`cost` is how much of the sensitivity may hide in the drawn cases that have no grade."""
    sides = (answers.drawn_of_all & (answers.said_of_all == side) for side in (0, 1))
    if any(_ungraded(answers)[drawn].mean() > MOST_UNGRADED for drawn in sides if drawn.any()):
        return (
            f"Of the flagged or the cleared cases that were drawn, more than {MOST_UNGRADED:.0%} have no grade, and "
            "those may be the hard ones."
        )
    if cost > _MOST_HIDDEN:
        return (
            "Some cleared cases that were drawn have no grade. If they are positive as often as flagged cases are, "
            f"sensitivity is {100 * cost:.0f} points lower."
        )
    return ""
