"""What must be said beside any result that rests on these sets."""

from collections.abc import Mapping

from ..networks.model_settings import model_named_in
from ..render.blocks import Block, Lead, Text
from ..store.run import SetSummary


def notices(sets: list[SetSummary]) -> list[Block]:
    text = "This uses synthetic data from the example study. It says nothing about any real device."
    return [
        *([Text(text, quiet=True)] if any(summary.synthetic for summary in sets) else []),
        *stand_in_notice(sets),
    ]


def whose_scores(versions: Mapping[str, str]) -> Text:
    model = model_named_in(versions)
    return Text(
        f"The scores are those of {model}." if model else "The scores or decisions are those in the data.",
        quiet=True,
    )


def stand_in_notice(sets: list[SetSummary]) -> list[Block]:
    text = "The model here is a stand-in, trained on the reference's labels. It is not the monitored device."
    return [Lead(text)] if any(summary.stand_in for summary in sets) else []
