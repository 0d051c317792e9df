from collections import Counter

from ...render.blocks import Block, Table, Text
from ...wording import count
from ..charts import triage_rates
from .period import Period

TITLE = "Triage"


def blocks(period: Period) -> list[Block]:
    if (
        not (totals := sum((Counter(look.triage) for look in period.looks), Counter[str]()))
        and not period.decisions
    ):
        return []
    text = (
        f"Of {count(totals.total(), 'image')} in the period's batches, triage would send {totals['review']:,} to a "
        f"person and discard {totals['discard']:,}. People have decided on {period.decisions.total():,}."
    )
    decided = [[decision, f"{number:,}"] for decision, number in period.decisions.most_common()]
    return [
        Text(text),
        *([Table(["Decision", "Images"], decided)] if decided else []),
        *triage_rates(period.batches),
    ]
