"""The model's own outputs as what changed."""

from functools import partial

import numpy as np

from ....cases.outputs import NO_RESULT
from ....stats.histograms import histograms
from ....wording import spoken
from ..methods.auto import moves, normal_scores
from ..result import Cause
from .investigation import Candidate, Investigation, beyond_chance


def output_candidate(search: Investigation) -> Candidate | None:
    """The output whose ranks moved most, in the middle or in a tail, if that is beyond chance."""
    pair, outputs = search.pair, search.pair.pooled.outputs
    if not outputs.size:
        return None
    moved = search.differences(moves(normal_scores(outputs)))
    if not beyond_chance(moved)[best := int(moved[0].argmax())]:
        return None
    column, units = str(outputs.columns[best % outputs.shape[1]]), f"{pair.pooled.unit}s"
    values = outputs[column].to_numpy(float)
    # A filled gap is no score.
    given = outputs[NO_RESULT].to_numpy() == 0 if NO_RESULT in outputs and column != NO_RESULT else np.True_
    before, after = (values[side & given] for side in (~pair.deployed, pair.deployed))
    if not (len(before) and len(after)):
        return None
    rose, (part, _, name) = bool(after.mean() > before.mean()), column.partition("_")
    of = f" for '{spoken(name)}'" if name else ""
    cause = partial(Cause, kind="outputs", subject=column, rose=rose, examples=[], counts=units)
    if part == "score" or set(values) - {0, 1}:
        middle = [
            f"{low:.2g} to {high:.2g}"
            for low, high in (np.percentile(each, (10, 90)) for each in (before, after))
        ]
        sentence = (
            f"The model's {part}s{of} moved: their average went from {before.mean():.2g} to {after.mean():.2g}, and "
            f"the range that holds four in five from {middle[0]} in the reference to {middle[1]} now."
        )
        bins, reference, deployment = histograms(before, after, bins=20)
        found = cause(
            sentence=sentence, reference=reference, deployment=deployment, bins=bins, measure="score"
        )
    else:
        what = "gave no result for" if column == NO_RESULT else "flagged"
        which = units if column == NO_RESULT else units + of
        sentence = f"The model {what} {after.mean():.0%} of the {which}, against {before.mean():.0%} in the reference."
        found = cause(
            sentence=sentence,
            reference=[float(before.mean())],
            deployment=[float(after.mean())],
            measure="share",
        )
    usual = np.percentile(before, (5, 95))
    affected = values > usual[1] if rose else values < usual[0]
    return Candidate(
        found, float(moved[0, best]), affected=values == rose if set(values) <= {0, 1} else affected
    )
