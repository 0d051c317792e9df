"""Times and numbers as every report writes them."""

from datetime import datetime


def moment(when: datetime) -> str:
    return f"{when.day} {when:%b %Y, %H:%M} UTC"


def p_text(pvalue: float) -> str:
    return f"{pvalue:.2g}" if pvalue < 0.01 else f"{pvalue:.3f}"


def share_text(share: float) -> str:
    return f"{100 * share:.3g}%"
