"""What changed: candidate causes, each tested on its own, then ranked by how well it matches the shift.

One cause moves several measures: blur lowers noise, and looks like poor quality. So a property is ranked
by applying its change to reference images and asking how far the deployment set moved in that direction.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch

from ..errors import InputError
from ..networks.device import array, tensor
from ..shift.auto import moves, normal_scores
from ..shift.kernels import whitening
from ..shift.pairing import Pair
from ..shift.permutation import Permutations, pvalues
from ..shift.probes import fit_probes
from ..shift.result import Cause, Expectation, Explanation
from . import sentences
from .lookalikes import look_alike_groups
from .mix import Bootstrap, Change, changes, expected_accuracy
from .properties import PROPERTY_CHANGES, PropertyChange
from .result import Task
from .task import answers_of

Imitate = Callable[[np.ndarray, PropertyChange], tuple[np.ndarray, pd.DataFrame]]
"""The features and properties of these pictures, once the change was made to them."""

_LEVEL = 0.05
_IMITATED_IMAGES = 12
_MOST_CAUSES = 4
_EXAMPLES = 3
_EXPLAINS_FROM = 0.65
# In standard errors: beyond chance among a dozen directions, and beyond doubt.
_CLEAR_MATCH, _DECISIVE = 2.7, 6
_RELATED_FROM = 0.25


@dataclass(frozen=True)
class _Candidate:
    cause: Cause
    strength: float
    direction: torch.Tensor | None = None
    change: Change | None = None


class _Investigation:
    def __init__(self, pair: Pair, rng: np.random.Generator) -> None:
        self.pair, self.rng = pair, rng
        self.rows = np.flatnonzero(pair.tested)
        self.permutations = Permutations(pair.shuffles(999, rng), alpha=1)
        logs = self._logs(pair.pooled.properties)
        self._log_spread = logs.std(0) + 1e-6
        self.joint = self._joined(pair.features, pair.pooled.properties)
        self.joint -= self.joint.mean(0)
        self.whiten = whitening(self.joint[tensor(self.rows)], floor=0.004)
        self._whitened = self.whiten(self.joint[tensor(self.rows)])

    @staticmethod
    def _logs(properties: pd.DataFrame) -> torch.Tensor:
        return tensor(np.log(properties.drop(columns="size", errors="ignore").to_numpy(float) + 0.01))

    def _joined(self, features: torch.Tensor, properties: pd.DataFrame) -> torch.Tensor:
        return torch.cat([features, 0.2 * self._logs(properties) / self._log_spread], dim=1)

    def differences(self, values: np.ndarray) -> np.ndarray:
        return self.permutations.mean_difference(tensor(values[self.rows].astype(float)))

    def share(self, members: np.ndarray) -> tuple[float, float]:
        pair = self.pair
        first, second = (
            np.average(members, weights=pair.weight * (pair.deployed == side)) for side in (0, 1)
        )
        return float(first), float(second)

    def examples(self, scores: np.ndarray) -> list[str]:
        rows = np.flatnonzero(self.pair.deployed & np.isfinite(scores))
        return self.pair.pictures_of(rows[np.argsort(-scores[rows], kind="stable")], _EXAMPLES)

    def imitated_direction(self, imitate: Imitate, change: PropertyChange) -> torch.Tensor:
        pair = self.pair
        rows = np.unique(pair.patient[~pair.deployed], return_index=True)[1][:_IMITATED_IMAGES]
        features, properties = imitate(pair.pooled.pictures[rows], change)
        after = self._joined(pair.scaling(tensor(features)), properties)
        before = self._joined(pair.features[tensor(rows)], pair.pooled.properties.iloc[rows])
        return (after - before).mean(0)

    def match(self, direction: torch.Tensor) -> float:
        """The shift along this direction, in standard errors, after whitening: a matched filter."""
        return float(self.permutations.mean_difference(self._whitened @ self.whiten(direction[None]).T)[0, 0])


def explain(pair: Pair, shifted: bool, rng: np.random.Generator, imitate: Imitate) -> Explanation:
    """Without a shift no cause is named, but the mix of attributes is still reported."""
    bootstrap = Bootstrap(pair, rng)
    mixes = changes(pair, fit_probes(pair, pair.even_fold), bootstrap)
    explanation = Explanation(mix=[change.mix for change in mixes])
    if not shifted:
        return explanation
    case = _Investigation(pair, rng)
    attributes = _attribute_candidates(case, mixes)
    properties = _property_candidates(case, imitate, max((each.strength for each in attributes), default=0))
    candidates = [*_with_groups(case, properties), *attributes]
    ranked = sorted(candidates, key=lambda candidate: -candidate.strength)[:_MOST_CAUSES]
    leading = next((candidate.change for candidate in ranked if candidate.change), None)
    return replace(
        explanation,
        causes=[candidate.cause for candidate in ranked],
        expectation=_expectation(pair, leading, bootstrap) if leading else None,
    )


def _beyond_chance(statistics: np.ndarray) -> np.ndarray:
    """For each column, whether the observed value passes the largest of all columns under permutation."""
    largest = statistics.max(axis=1)
    return np.array([pvalues(np.r_[observed, largest[1:]])[0] <= _LEVEL for observed in statistics[0]])


def _property_candidates(case: _Investigation, imitate: Imitate, rival: float) -> list[_Candidate]:
    """`rival` is the strength of the best attribute."""
    table = case.pair.pooled.properties
    statistics = case.permutations.mean_difference(moves(normal_scores(table.iloc[case.rows])))
    # The columns come as the mean's rise and fall, then the upper and the lower tail.
    seen, clear = (z.reshape(2, 2, -1).max(axis=0) for z in (statistics[0], _beyond_chance(statistics)))
    evidence = {
        (str(name), rose): seen[1 - rose, i] for i, name in enumerate(table) for rose in (True, False)
    }
    moved = {
        (str(name), rose) for i, name in enumerate(table) for rose in (True, False) if clear[1 - rose, i]
    }

    def candidate(change: PropertyChange) -> _Candidate:
        name, rose = max(change.signs, key=lambda sign: evidence[sign])
        if change.subject == "size":
            return _Candidate(_property_cause(case, change, name, rose), evidence[name, rose])
        direction = case.imitated_direction(imitate, change)
        return _Candidate(_property_cause(case, change, name, rose), case.match(direction), direction)

    candidates = [candidate(change) for change in PROPERTY_CHANGES if moved & set(change.signs)]
    if max([rival, *(each.strength for each in candidates)]) < _DECISIVE:
        # Where images vary a lot anyway, the features can show a change that its own measure does not.
        hinted = [
            c
            for c in PROPERTY_CHANGES
            if not moved & set(c.signs) and max(map(evidence.__getitem__, c.signs)) > 0
        ]
        candidates += [each for each in map(candidate, hinted) if each.strength > _CLEAR_MATCH]
    candidates.sort(key=lambda each: each.strength)
    strongest = {each.cause.subject: each for each in candidates}.values()
    # A property that only follows from a better-matching one is no cause of its own.
    return [
        each
        for each in strongest
        if each.strength >= min(candidates[-1].strength, 0.6 * candidates[-1].strength)
    ]


def _property_cause(case: _Investigation, change: PropertyChange, name: str, rose: bool) -> Cause:
    values, deployed = case.pair.pooled.properties[name].to_numpy(float), case.pair.deployed
    signed = values if rose else -values
    beyond = case.share(signed > np.percentile(signed[~deployed], 95))
    medians = float(np.median(values[~deployed])), float(np.median(values[deployed]))
    low, high = np.percentile(values, (0.5, 99.5))
    edges = np.histogram_bin_edges(values, 24, (low, high))
    before, after = (
        np.histogram(values[side].clip(low, high), edges)[0] / side.sum() for side in (~deployed, deployed)
    )
    return Cause(
        "property",
        change.subject,
        sentences.about_property(change.words, name, beyond, medians),
        rose,
        case.examples(signed),
        before.tolist(),
        after.tolist(),
        bins=((edges[1:] + edges[:-1]) / 2).tolist(),
        measure=name,
    )


def _attribute_candidates(case: _Investigation, mixes: list[Change]) -> list[_Candidate]:
    visible = [change for change in mixes if change.mix.basis != "hidden"]
    if not visible:
        return []
    differences = case.differences(np.column_stack([change.signal for change in visible]))
    strengths = np.abs(differences[0])
    order = sorted(np.flatnonzero(_beyond_chance(np.abs(differences))), key=lambda i: -strengths[i])
    waiting = list({visible[i].mix.column: i for i in order[::-1]}.values())
    values = pd.DataFrame({i: visible[i].target.values[~case.pair.deployed] for i in waiting})
    related = (values * np.sign(differences[0, waiting])).corr()
    candidates = []
    while waiting:
        # Attributes that go together in the reference move together, and the data cannot say which led.
        # They share one sentence, which starts with a named group if it can: that reads best.
        top = max(waiting, key=lambda i: strengths[i])
        family = [i for i in waiting if i == top or related[top][i] > _RELATED_FROM]
        rivals = [i for i in family if strengths[i] > strengths[top] - 1.5]
        lead = max(rivals, key=lambda i: (visible[i].mix.group is not None, strengths[i]))
        family += [i for i in waiting if i not in family and related[lead][i] > _RELATED_FROM]
        others = [visible[i].mix.column for i in family if i != lead]
        cause = _attribute_cause(case, visible[lead], bool(differences[0, lead] > 0), others)
        candidates.append(_Candidate(cause, strengths[top], change=visible[lead]))
        waiting = [i for i in waiting if i not in family]
    return candidates


def _attribute_cause(case: _Investigation, change: Change, rose: bool, others: list[str]) -> Cause:
    mix = change.mix
    assert mix.deployment is not None and mix.low is not None and mix.high is not None
    return Cause(
        "attribute",
        mix.column,
        sentences.about_mix(mix, others),
        rose,
        case.examples(change.signal if rose else -change.signal),
        [mix.reference],
        [mix.deployment],
        along_with=others,
        interval=(mix.low, mix.high),
        measure="share" if mix.group is not None else mix.column,
    )


def _with_groups(case: _Investigation, properties: list[_Candidate]) -> list[_Candidate]:
    """The properties, and the look-alike groups that grew and that none of them explains."""
    group = look_alike_groups(case.pair.features, case.rng)
    members = group[:, None] == np.arange(group.max() + 1)
    differences = case.differences(members)
    grown = np.flatnonzero(_beyond_chance(differences))
    shares = {number: case.share(members[:, number]) for number in grown}
    new = [number for number in grown if shares[number][0] <= min(0.02, shares[number][1] / 8)]
    others = sorted(set(grown) - set(new), key=lambda number: -differences[0, number])[:1]
    candidates = list(properties)
    for numbers in filter(None, (new, others)):
        inside = members[:, numbers].any(axis=1)
        centre = case.joint[tensor(inside)].mean(0)
        direction = centre - case.joint[tensor(~case.pair.deployed)].mean(0)
        # A kind of image that the reference lacks outranks all that is estimated from the reference.
        strength = np.inf if numbers is new else 1.0
        cosines = [
            0 if p.direction is None else float(torch.cosine_similarity(direction, p.direction, 0))
            for p in properties
        ]
        if max(cosines, default=0) > _EXPLAINS_FROM:
            best = int(np.argmax(cosines))
            candidates[best] = replace(candidates[best], strength=max(strength, candidates[best].strength))
            continue
        before, after = case.share(inside)
        nearness = np.where(inside, -array((case.joint - centre).norm(dim=1)), np.nan)
        cause = Cause(
            "new group" if numbers is new else "group",
            "look-alike images",
            sentences.about_group(numbers is new, (before, after)),
            True,
            case.examples(nearness),
            [before],
            [after],
            measure="share",
        )
        candidates.append(_Candidate(cause, strength))
    return candidates


def _expectation(pair: Pair, change: Change, bootstrap: Bootstrap) -> Expectation | None:
    outputs, attributes = pair.reference_outputs, pair.pooled.attributes
    if "label" not in attributes or not len(outputs.columns):
        return None
    rows = np.flatnonzero(
        attributes["label"].notna().to_numpy() & ~pair.deployed & np.isfinite(change.target.values)
    )
    if len(np.unique(change.target.values[rows])) < 2:
        return None
    try:
        answers = answers_of(attributes["label"].iloc[rows], outputs.iloc[rows], Task())
    except InputError:  # Which labels are a finding is the reviewer's choice, on the Subgroups screen.
        return None
    correct = np.full(len(pair.deployed), np.nan)
    correct[rows] = answers.correct
    return expected_accuracy(change, correct, bootstrap)
