from collections import Counter

from ...render.blocks import Block, Text
from ...wording import count
from .. import status_report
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
    return [Text(text), *status_report.triage_rates(period.looks)]
