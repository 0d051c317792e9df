"""Do the cases still arrive, from every site and for every month, and can their images be used?"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
from scipy import special

from ...render.phrases import share_text
from ...stats.shares import share_z
from ...verdicts import Level
from ...wording import count, group_key, listing
from .contract import Observation, Watched
from .moves import Question, Runs, compared_with
from .signal import ARRIVALS, VOLUME, Signal
from .tally import Sums
from .timeline import REFERENCE, Timeline

GAP, LOST = "missing month", "unusable images"
_TRICKLE = 0.25


def watch_volume(watched: Watched) -> Observation:
    third = replace(watched, alpha=watched.alpha / 3)
    cases = int(watched.timeline.tally.cases[0, watched.position])
    arrived = (
        Signal(VOLUME, Level.NONE, "Cases arrive", f"'{watched.batch.name}' has {count(cases, 'case')}.")
        if cases
        else watched.about(
            Signal(VOLUME, Level.ALARM, "No cases arrived", "The batch is empty."), 0, [watched.position]
        )
    )
    sites = list(_sites(third)) if cases else []
    return Observation([arrived, *sites, *_missing_months(third), *_lost(third)])


def _sites(watched: Watched) -> Iterator[Signal]:
    timeline, now = watched.timeline, watched.position
    patients = timeline.tally.patients
    if timeline.too_many_sites:
        message = "The column for sites has too many values. Check it, or name another in a new version of the plan."
        yield Signal(VOLUME, Level.UNKNOWN, "Sites are not watched on their own", message, topic=ARRIVALS)
    expected = (np.flatnonzero(patients[1:, : now + 1].any(axis=1)) + 1).tolist()
    if len(expected) and not patients[1:, now].any():
        yield Signal(
            VOLUME,
            Level.UNKNOWN,
            "The batch names no sites",
            "Check its column for the site.",
            topic=ARRIVALS,
        )
        return
    for scope in expected if len(expected) > 1 else ():
        accepted = watched.accepted(VOLUME, ARRIVALS, timeline.sites[scope])
        since = min(accepted[-1].accepted) if accepted else 0
        history = [i for i in watched.batches if timeline.sets[i].number >= since and patients[1:, i].any()]
        sent = [i for i in history if patients[scope, i]]
        if sent:
            yield _arrivals(watched, scope, history[history.index(sent[0]) :], watched.alpha / len(expected))
        elif not accepted and timeline.sets[0].number == REFERENCE and len(watched.batches) == 1:
            message = "The reference has cases from it, and the first batch has none."
            yield watched.about(Signal(VOLUME, Level.UNKNOWN, "No cases yet", message, topic=ARRIVALS), scope)


def _arrivals(watched: Watched, scope: int, history: list[int], alpha: float) -> Signal:
    """`history` starts with the site's first batch."""
    tally = watched.timeline.tally
    own, every = tally.patients[scope, history], tally.patients[0, history]
    split = min(int(np.flatnonzero(own)[-1]) + 1, len(history) - 1)
    earlier, span, cases = history[:split], history[split:], int(tally.cases[scope, history[-1]])
    usual = count(round(tally.cases[scope, earlier].mean()), "case") if earlier else ""
    # Where batches come site by site, absence from one is usual.
    absent = float((own[:split] == 0).mean()) ** len(span) if earlier else 1.0
    if cases:
        shares = (
            np.array(each)
            for each in (
                own[-1] / every[-1],
                every[-1],
                own[:split].sum() / max(every[:split].sum(), 1),
                every[:split].sum(),
            )
        )
        chance = max(float(special.ndtr(share_z(*shares))), absent)
        if not (chance <= alpha / 2 and cases < _TRICKLE * tally.cases[scope, earlier].mean()):
            return watched.about(
                Signal(
                    VOLUME, Level.NONE, "Cases arrive", f"It sent {count(cases, 'case')}.", topic=ARRIVALS
                ),
                scope,
            )
        level, headline, sent = Level.CHANGE, "Far fewer cases arrive", count(cases, "case")
    else:
        # Were its patients spread over the batches like the others, this is the chance that none is in the span.
        distinct = own.sum() ** 2 / tally.overlap[scope][np.ix_(earlier, earlier)].sum()
        chance = max(float((every[:split].sum() / every.sum()) ** distinct), absent)
        silent = chance <= alpha / 2 and _is_overdue(watched, earlier[-1])
        level, headline = (Level.ALARM, "No cases arrive") if silent else (Level.UNKNOWN, "No cases lately")
        sent = "no case"
    message = f"In {watched.period(span)} it sent {sent}. Before, it sent about {usual} a batch."
    signal = Signal(VOLUME, level, headline, message, topic=ARRIVALS, pvalue=chance, alarm_line=alpha / 2)
    return watched.about(signal, scope, span if level.needs_a_person else ())


def _is_overdue(watched: Watched, last_sent: int) -> bool:
    """Another site's batch for the same days does not show that this one is late."""
    then, now = watched.timeline.sets[last_sent].days, watched.batch.days
    return not (then and now) or now[1] > then[1] or now[0] >= then[1] - timedelta(1) > then[0] or now == then


def _missing_months(watched: Watched) -> Iterator[Signal]:
    timeline = watched.timeline
    earlier = {i: days for i in watched.batches[:-1] if (days := timeline.sets[i].days)}
    if not (earlier and watched.batch.days):
        return
    first, last = min(days[0] for days in earlier.values()), max(days[1] for days in earlier.values())
    months = pd.period_range(last, watched.batch.days[0], freq="M")[1:-1]
    gap = sum(month.days_in_month for month in months)
    if gap < 0.9 * timeline.terms.days_between_batches:
        return
    expected = timeline.tally.patients[0, list(earlier)].sum() * gap / max((last - first).days, 30)
    chance = float(np.exp(-expected))
    level = Level.CHANGE if chance <= watched.alpha else Level.UNKNOWN
    message = (
        f"No case is dated {listing(months, last='or')}, so the device was not watched then. Add those cases."
    )
    headline = "A month is missing" if len(months) == 1 else f"{len(months)} months are missing"
    signal = Signal(
        VOLUME,
        level,
        headline,
        message,
        topic=f"{GAP} {months[0]}",
        absent=tuple(map(str, months)),
        pvalue=chance,
        alarm_line=watched.alpha,
    )
    yield watched.about(signal, 0, [watched.position] if level.needs_a_person else ())


def _lost_shares(timeline: Timeline) -> Sums:
    """An unreadable file names no patient, so it is taken to share its patient as the usable ones do."""
    scopes = {group_key(name): scope for scope, name in enumerate(timeline.sites) if scope}
    lost = np.zeros(timeline.tally.shape)
    for position, each in enumerate(timeline.sets):
        for site, images in each.lost.items():
            lost[list({0, scopes.get(group_key(site), 0)}), position] += images
    images_a_case = np.array([sum(map(len, each.parts)) / max(len(each.cases), 1) for each in timeline.sets])
    used = timeline.tally.cases * images_a_case
    weight = timeline.tally.patients[0] / np.maximum(used[0], 1)
    patients = lost * weight
    return Sums(*(each[None] for each in ((used + lost) * weight, patients, patients, used + lost, lost)))


def _lost(watched: Watched) -> Iterator[Signal]:
    timeline = watched.timeline
    if not any(timeline.sets[i].lost for i in watched.batches):
        return
    runs = Runs(watched, VOLUME, LOST)
    moves = runs.moves(
        Question(timeline.once(_lost_shares), 1, timeline.terms.tolerance, 0.01, rise_only=True)
    )
    for scope, move in zip(runs.scopes, moves, strict=True):
        if np.isnan(move.after + move.before) or not (
            move.moved or (scope == 0 and move.after and not move.settled)
        ):
            continue
        message = (
            f"In {watched.period(move.span)}, {share_text(move.after)} of the images were unreadable or blank, "
            f"{compared_with(move)}."
        )
        verdict = (
            (Level.CHANGE, "More images are unusable")
            if move.moved
            else (Level.UNKNOWN, "Some images are unusable")
        )
        alpha = watched.alpha_of(scope, len(runs.scopes))
        signal = Signal(VOLUME, *verdict, message, topic=LOST, pvalue=move.pvalue, alarm_line=alpha)
        yield watched.about(signal, scope, move.span if move.moved else ())
