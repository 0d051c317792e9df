"""What the pattern of missing labels allows. Weights need labels that follow the device's answer or a known chance."""

import numpy as np

from ...cases.judging.answers import Answers

MOST_WITHOUT_RESULT = 0.05
MOST_UNGRADED = 0.1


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


def ungraded_share(answers: Answers) -> float:
    """Of the cases that audits drew, among the flagged or among the others, whichever is worse."""
    ungraded = answers.drawn_of_all.copy()
    ungraded[answers.rows] = False
    sides = (answers.drawn_of_all & (answers.said_of_all == side) for side in (0, 1))
    return max((float(ungraded[drawn].mean()) for drawn in sides if drawn.any()), default=0)


def doubt_of(answers: Answers, *, represented: bool, by_truth: bool) -> str:
    """Why these labels cannot earn green, if they cannot."""
    if by_truth:
        return (
            "Nearly all cleared cases that have a label are positive, so they seem to have got it for being positive. "
            "Sensitivity is counted as if every positive case had one. Label the negative cases too, or draw an audit."
        )
    if not represented:
        shares = dict(zip(("flagged", "cleared"), labelled_shares(answers), strict=True))
        lacking = next((f"No {side} case has a label" for side, share in shares.items() if share == 0), "")
        return (
            f"{lacking or 'Some cases lay outside every audit, and no label stands for them'}, so sensitivity and "
            "specificity are not estimable. An audit of all these cases would settle them."
        )
    if ungraded_share(answers) > MOST_UNGRADED:
        return (
            f"Of the flagged or the cleared cases that were drawn, more than {MOST_UNGRADED:.0%} have no grade, and "
            "those may be the hard ones."
        )
    return ""
