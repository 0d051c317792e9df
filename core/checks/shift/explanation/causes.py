"""Candidate causes of a shift, each tested on its own: properties, attributes and look-alike groups.

One cause moves several measures: blur lowers noise, and looks like poor quality. So a property is ranked
by applying its change to reference images and asking how far the deployment set moved in that direction.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ....networks.arrays import Array, array, placed
from ....stats.histograms import histograms
from ....stats.kernels import squared_lengths
from ....stats.probes import group_names
from ..methods.auto import moves, normal_scores
from ..result import Cause, Mix
from . import sentences
from .investigation import Candidate, Investigation, TryChange, beyond_chance
from .lookalikes import look_alike_groups
from .mix import MixChange
from .properties import PROPERTY_CHANGES, PropertyChange

_EXPLAINS_FROM = 0.65
# In standard errors: beyond chance among a dozen directions, and beyond doubt.
_CLEAR_MATCH, _DECISIVE = 2.7, 6
_RELATED_FROM = 0.25
_TAKEN_OVER = 0.5


def property_candidates(search: Investigation, try_change: TryChange, rival: float) -> list[Candidate]:
    """`rival` is the strength of the best attribute."""
    table = search.pair.pooled.properties
    statistics = search.permutations.mean_difference(moves(normal_scores(table.iloc[search.rows])))
    # The columns come as the mean's rise and fall, then the upper and the lower tail.
    seen, clear = (z.reshape(2, 2, -1).max(axis=0) for z in (statistics[0], beyond_chance(statistics)))
    places = {(str(name), rose): (1 - rose, i) for i, name in enumerate(table) for rose in (True, False)}
    evidence = {sign: seen[place] for sign, place in places.items()}
    moved = {sign for sign, place in places.items() if clear[place]}

    def candidate(change: PropertyChange) -> Candidate:
        name, rose = max(change.signs, key=lambda sign: evidence[sign])
        cause, affected = _property_cause(search, change, name, rose)
        if change.subject == "size":
            return Candidate(cause, evidence[name, rose], affected=affected)
        direction = search.direction_of(try_change, change)
        return Candidate(cause, search.match(direction), direction, affected=affected)

    candidates = [candidate(change) for change in PROPERTY_CHANGES if moved & set(change.signs)]
    if max([rival, *(each.strength for each in candidates)]) < _DECISIVE:
        # Where images vary a lot anyway, the features can show a change that its own measure does not.
        unmoved = [change for change in PROPERTY_CHANGES if not moved & set(change.signs)]
        hinted = [change for change in unmoved if any(evidence[sign] > 0 for sign in change.signs)]
        candidates += [each for each in map(candidate, hinted) if each.strength > _CLEAR_MATCH]
    candidates.sort(key=lambda each: each.strength)
    strongest = {each.cause.subject: each for each in candidates}.values()
    # A property that only follows from a better-matching one is no cause of its own.
    best = max((each.strength for each in candidates), default=0)
    return [each for each in strongest if each.strength >= min(best, 0.6 * best)]


def _property_cause(
    search: Investigation, change: PropertyChange, name: str, rose: bool
) -> tuple[Cause, np.ndarray]:
    """With the rows that lie outside the reference's usual range."""
    values, deployed = search.pair.pooled.properties[name].to_numpy(float), search.pair.deployed
    signed = values if rose else -values
    unusual = signed > np.percentile(signed[~deployed], 95)
    medians = float(np.median(values[~deployed])), float(np.median(values[deployed]))
    limits = tuple(np.percentile(values, (0.5, 99.5)))
    bins, before, after = histograms(values[~deployed], values[deployed], bins=24, limits=limits)
    return Cause(
        kind="property",
        subject=change.subject,
        sentence=sentences.about_property(change.words, name, search.share(unusual), medians),
        rose=rose,
        examples=search.examples(signed),
        reference=before,
        deployment=after,
        bins=bins,
        measure=name,
    ), unusual


def attribute_candidates(search: Investigation, mixes: list[MixChange]) -> list[Candidate]:
    visible = [change for change in mixes if change.mix.deployment is not None]
    if not visible:
        return []
    differences = search.differences(np.column_stack([change.signal for change in visible]))
    strengths = np.abs(differences[0])
    order = sorted(np.flatnonzero(beyond_chance(np.abs(differences))), key=lambda i: -strengths[i])
    waiting = list({visible[i].mix.column: i for i in order[::-1]}.values())
    values = pd.DataFrame({i: visible[i].target.values[~search.pair.deployed] for i in waiting})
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
        cause = _attribute_cause(
            search, visible[lead].mix, visible[lead].signal, bool(differences[0, lead] > 0), others
        )
        candidates.append(Candidate(cause, strengths[top], change=visible[lead]))
        waiting = [i for i in waiting if i not in family]
    return candidates


def with_counts_first(
    search: Investigation, ranked: list[Candidate], newcomers: list[Mix]
) -> list[Candidate]:
    """A recorded group that took over most of the set is a fact, where every other cause is an inference."""
    pair = search.pair

    def took_over(mix: Mix) -> bool:
        recorded = mix.basis == "counted" and mix.group is not None and mix.column in pair.pooled.counted
        return recorded and abs((mix.deployment or 0) - mix.reference) > _TAKEN_OVER

    first = [each for each in ranked if each.change and took_over(each.change.mix)]
    for mix in filter(took_over, newcomers):
        if mix.column not in [each.cause.subject for each in first]:
            inside = group_names(pair.pooled.attributes[mix.column]) == mix.group
            first.append(Candidate(_attribute_cause(search, mix, inside * 1.0, True, []), np.inf))
    named = [each.cause.subject for each in first]
    return [
        *first,
        *(each for each in ranked if each.cause.kind != "attribute" or each.cause.subject not in named),
    ]


def _attribute_cause(
    search: Investigation, mix: Mix, signal: np.ndarray, rose: bool, others: list[str]
) -> Cause:
    assert mix.deployment is not None and mix.low is not None and mix.high is not None
    return Cause(
        kind="attribute",
        subject=mix.column,
        sentence=sentences.about_mix(mix, others),
        rose=rose,
        examples=search.examples(signal if rose else -signal),
        reference=[mix.reference],
        deployment=[mix.deployment],
        along_with=others,
        interval=(mix.low, mix.high),
        measure="share" if mix.group is not None else mix.column,
        counts=mix.counts,
    )


def _cosine(first: Array, second: Array) -> float:
    return float(first @ second) / max(float((first @ first) * (second @ second)) ** 0.5, 1e-12)


def with_groups(search: Investigation, properties: list[Candidate]) -> list[Candidate]:
    """The properties, and the look-alike groups that grew and that none of them explains."""
    group = look_alike_groups(search.pair.features, search.rng)
    members = group[:, None] == np.arange(group.max() + 1)
    differences = search.differences(members)
    grown = np.flatnonzero(beyond_chance(differences))
    shares = {number: search.share(members[:, number]) for number in grown}
    new = [number for number in grown if shares[number][0] <= min(0.02, shares[number][1] / 8)]
    others = sorted(set(grown) - set(new), key=lambda number: -differences[0, number])[:1]
    candidates = list(properties)
    for numbers in filter(None, (new, others)):
        inside = members[:, numbers].any(axis=1)
        centre = search.joint[placed(inside)].mean(0)
        direction = centre - search.joint[placed(~search.pair.deployed)].mean(0)
        # A kind of image that the reference lacks outranks all that is estimated from the reference.
        strength = np.inf if numbers is new else 1.0
        cosines = [0 if p.direction is None else _cosine(direction, p.direction) for p in properties]
        if max(cosines, default=0) > _EXPLAINS_FROM:
            best = int(np.argmax(cosines))
            candidates[best] = replace(candidates[best], strength=max(strength, candidates[best].strength))
            continue
        before, after = search.share(inside)
        nearness = np.where(inside, -array(squared_lengths(search.joint - centre)), np.nan)
        cause = Cause(
            kind="new group" if numbers is new else "group",
            subject="look-alike images",
            sentence=sentences.about_group(numbers is new, (before, after)),
            rose=True,
            examples=search.examples(nearness),
            reference=[before],
            deployment=[after],
            measure="share",
            counts="images",
        )
        candidates.append(Candidate(cause, strength, affected=inside))
    return candidates
