"""What changed: the likely causes in order, where they are concentrated, and the mix of attributes."""

from dataclasses import replace

import numpy as np

from ....cases.columns import has_outputs, score_columns
from ....cases.judging.answers import answers_of
from ....cases.judging.task import Task
from ....cases.outputs import NO_RESULT
from ....errors import InputError
from ....stats.pairing import Pair
from ....stats.probes import fit_probes
from ..result import Cause, Expectation, Explanation, Mix
from .causes import attribute_candidates, property_candidates, with_counts_first, with_groups
from .investigation import Candidate, Investigation, TryChange
from .mix import Bootstrap, MixChange, changes, expected_accuracy
from .outputs import output_candidate
from .table_groups import concentration, newcomers

_MOST_CAUSES = 4
_USUAL_TASK = Task()
# Noise passes for fine detail, and sharpening amplifies noise.
_ONE_CHANGE = (("noise", True), ("sharpness", True))


def explain(
    pair: Pair,
    shifted: bool,
    rng: np.random.Generator,
    try_change: TryChange | None,
    task: Task = _USUAL_TASK,
) -> Explanation:
    """Without a shift no cause is named, but the mix of attributes is still reported."""
    bootstrap = Bootstrap(pair, rng)
    mixes = changes(pair, fit_probes(pair, pair.even_fold), bootstrap)
    explanation = Explanation(mix=[change.mix for change in mixes], newcomers=newcomers(pair))
    if not shifted:
        return explanation
    search = Investigation(pair, rng)
    attributes = attribute_candidates(search, mixes)
    rival = max((each.strength for each in attributes), default=0)
    in_images = (
        with_groups(search, property_candidates(search, try_change, rival))
        if pair.has_images and try_change
        else []
    )
    ranked = _ranked([*in_images, *attributes])
    # What the reference taught holds only for images like its own: darker ones would pass for sicker patients.
    if altered := any(each.cause.kind in ("property", "new group") for each in ranked[:1]):
        mixes = [replace(change, mix=_withheld(change.mix)) for change in mixes]
        ranked = _ranked([*in_images, *attribute_candidates(search, mixes)])
    # Images move the outputs, so a cause in them says more, unless the outputs moved far more clearly.
    if (outputs := output_candidate(search)) and (
        not (pair.has_images and ranked) or outputs.strength > 2 * ranked[0].strength
    ):
        ranked = _ranked([*ranked, outputs])
    leading = next((candidate.change for candidate in ranked if candidate.change), None)
    return replace(
        explanation,
        causes=_located(pair, with_counts_first(search, ranked, explanation.newcomers)[:_MOST_CAUSES]),
        mix=[change.mix for change in mixes],
        expectation=_expectation(pair, leading, bootstrap, task) if leading and not altered else None,
        typical=search.typical_picture() if pair.has_images else "",
    )


def _withheld(mix: Mix) -> Mix:
    if mix.basis != "estimated":
        return mix
    return replace(mix, basis="withheld", deployment=None, low=None, high=None)


def _ranked(candidates: list[Candidate]) -> list[Candidate]:
    ranked = sorted(candidates, key=lambda candidate: -candidate.strength)
    alike = [
        each.cause
        for each in ranked
        if each.cause.kind == "property" and (each.cause.subject, each.cause.rose) in _ONE_CHANGE
    ]
    return [each for each in ranked if each.cause not in alike[1:]][:_MOST_CAUSES]


def _located(pair: Pair, ranked: list[Candidate]) -> list[Cause]:
    """Extreme scores always gather in one class, which says nothing about a shift."""
    return [
        each.cause
        if each.affected is None
        else replace(
            each.cause, where=concentration(pair, each.affected, by_label=each.cause.kind != "outputs")
        )
        for each in ranked
    ]


def _expectation(pair: Pair, change: MixChange, bootstrap: Bootstrap, task: Task) -> Expectation | None:
    outputs, attributes = pair.reference_outputs, pair.pooled.attributes
    if "label" not in attributes or not has_outputs(outputs):
        return None
    rows = np.flatnonzero(
        attributes["label"].notna().to_numpy() & ~pair.deployed & np.isfinite(change.target.values)
    )
    if len(np.unique(change.target.values[rows])) < 2:
        return None
    try:
        given = (
            outputs.iloc[rows].mask(outputs.iloc[rows][NO_RESULT] > 0)
            if NO_RESULT in outputs
            else outputs.iloc[rows]
        )
        answers = answers_of(
            attributes["label"].iloc[rows], given[score_columns(given)], task, decisions=given.get("result")
        )
    except InputError:  # Which labels count as positive is the reviewer's choice, on the Subgroups screen.
        return None
    correct = np.full(len(pair.deployed), np.nan)
    correct[rows[answers.rows]] = answers.correct
    threshold = None if answers.scores is None or "result" in outputs else task.threshold or 0.5
    return replace(expected_accuracy(change, correct, bootstrap), threshold=threshold)
