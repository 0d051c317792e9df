"""Candidate causes of a shift, each tested on its own: properties, attributes and look-alike groups.

One cause moves several measures: blur lowers noise, and looks like poor quality. So a property is ranked
by applying its change to reference images and asking how far the deployment set moved in that direction.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from ....networks.device import array, tensor
from ..methods.auto import moves, normal_scores
from ..result import Cause
from . import sentences
from .investigation import Candidate, Investigation, TryChange, beyond_chance
from .lookalikes import look_alike_groups
from .mix import Change
from .properties import PROPERTY_CHANGES, PropertyChange

_EXPLAINS_FROM = 0.65
# In standard errors: beyond chance among a dozen directions, and beyond doubt.
_CLEAR_MATCH, _DECISIVE = 2.7, 6
_RELATED_FROM = 0.25


def property_candidates(case: Investigation, try_change: TryChange, rival: float) -> list[Candidate]:
    """`rival` is the strength of the best attribute."""
    table = case.pair.pooled.properties
    statistics = case.permutations.mean_difference(moves(normal_scores(table.iloc[case.rows])))
    # The columns come as the mean's rise and fall, then the upper and the lower tail.
    seen, clear = (z.reshape(2, 2, -1).max(axis=0) for z in (statistics[0], beyond_chance(statistics)))
    evidence = {
        (str(name), rose): seen[1 - rose, i] for i, name in enumerate(table) for rose in (True, False)
    }
    moved = {
        (str(name), rose) for i, name in enumerate(table) for rose in (True, False) if clear[1 - rose, i]
    }

    def candidate(change: PropertyChange) -> Candidate:
        name, rose = max(change.signs, key=lambda sign: evidence[sign])
        cause, affected = _property_cause(case, change, name, rose)
        if change.subject == "size":
            return Candidate(cause, evidence[name, rose], affected=affected)
        direction = case.direction_of(try_change, change)
        return Candidate(cause, case.match(direction), direction, affected=affected)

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


def _property_cause(
    case: Investigation, change: PropertyChange, name: str, rose: bool
) -> tuple[Cause, np.ndarray]:
    """With the rows that lie outside the reference's usual range."""
    values, deployed = case.pair.pooled.properties[name].to_numpy(float), case.pair.deployed
    signed = values if rose else -values
    unusual = signed > np.percentile(signed[~deployed], 95)
    medians = float(np.median(values[~deployed])), float(np.median(values[deployed]))
    low, high = np.percentile(values, (0.5, 99.5))
    edges = np.histogram_bin_edges(values, 24, (low, high))
    before, after = (
        np.histogram(values[side].clip(low, high), edges)[0] / side.sum() for side in (~deployed, deployed)
    )
    return Cause(
        "property",
        change.subject,
        sentences.about_property(change.words, name, case.share(unusual), medians),
        rose,
        case.examples(signed),
        before.tolist(),
        after.tolist(),
        bins=((edges[1:] + edges[:-1]) / 2).tolist(),
        measure=name,
    ), unusual


def attribute_candidates(case: Investigation, mixes: list[Change]) -> list[Candidate]:
    visible = [change for change in mixes if change.mix.deployment is not None]
    if not visible:
        return []
    differences = case.differences(np.column_stack([change.signal for change in visible]))
    strengths = np.abs(differences[0])
    order = sorted(np.flatnonzero(beyond_chance(np.abs(differences))), key=lambda i: -strengths[i])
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
        candidates.append(Candidate(cause, strengths[top], change=visible[lead]))
        waiting = [i for i in waiting if i not in family]
    return candidates


def _attribute_cause(case: Investigation, change: Change, rose: bool, others: list[str]) -> Cause:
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
        counts=mix.counts,
    )


def with_groups(case: Investigation, properties: list[Candidate]) -> list[Candidate]:
    """The properties, and the look-alike groups that grew and that none of them explains."""
    group = look_alike_groups(case.pair.features, case.rng)
    members = group[:, None] == np.arange(group.max() + 1)
    differences = case.differences(members)
    grown = np.flatnonzero(beyond_chance(differences))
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
            counts="images",
        )
        candidates.append(Candidate(cause, strength, affected=inside))
    return candidates
