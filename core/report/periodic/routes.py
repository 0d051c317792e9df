from collections import Counter

from ...wording import count
from .. import standing
from ..blocks import Block, Text
from .period import Period

TITLE = "Triage"


def blocks(period: Period) -> list[Block]:
    totals = sum((Counter(result.triage) for result in period.looks), Counter[str]())
    if not totals:
        return [Text("No batch was triaged.")]
    text = (
        f"Of {count(totals.total(), 'image')}, triage would send {totals['review']:,} to a person "
        f"and discard {totals['discard']:,}."
    )
    return [Text(text), *standing.triage_rates(period.looks)]
