"""Do people log more incidents than the plan expects for this many cases?"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ...verdicts import Level
from ...wording import count, group_key
from .contract import Observation, Watched, spans_of
from .signal import INCIDENTS, Signal


def watch_incidents(watched: Watched) -> Observation:
    logged = sum(sum(watched.timeline.sets[i].incidents.values()) for i in watched.batches)
    if (rate := watched.timeline.terms.incident_rate) is not None:
        return Observation(list(_against(rate, watched)))
    message = (
        f"{count(logged, 'incident')} logged, and the plan expects no rate. A new version of it can give one."
    )
    return Observation(
        [Signal(INCIDENTS, Level.UNKNOWN, "No rate to compare with", message)] if logged else []
    )


def _against(rate: float, watched: Watched) -> Iterator[Signal]:
    """By Poisson's tail. A site is mentioned only if it has too many."""
    timeline, scopes = watched.timeline, watched.scopes
    for scope in scopes:
        site = timeline.sites[scope]
        if not (recent := watched.since_restart(INCIDENTS, "", site)[::-1]):
            if not scope:
                yield Signal(
                    INCIDENTS, Level.UNKNOWN, "Waiting for a new batch", "The evidence started afresh."
                )
            continue
        own = [
            sum(
                n
                for name, n in timeline.sets[i].incidents.items()
                if not scope or group_key(name) == group_key(site)
            )
            for i in recent
        ]
        cases = timeline.tally.cases[scope, recent]
        cases[0] += watched.overtime * cases.mean()
        spans = np.array(spans_of(len(recent)))
        logged, expected = np.cumsum(own)[spans - 1], np.cumsum(cases)[spans - 1] * rate / 1000
        past = (logged > expected * timeline.terms.tolerance) & (expected > 0)
        chances = np.where(past, np.minimum(special.gammainc(logged, expected) * len(spans), 1), 1)
        alpha = watched.alpha_of(scope, len(scopes))
        alarm = chances.min() <= alpha
        if not (alarm or scope == 0):
            continue
        shown = int(chances.argmin()) if past.any() else -1
        span = recent[: spans[shown]][::-1]
        message = (
            f"{count(int(logged[shown]), 'incident')} logged for {watched.period(span)}, where the "
            f"plan's rate of {rate:g} per 1,000 cases gives {expected[shown]:.1f}."
        )
        verdict = (
            (Level.ALARM, "More incidents than expected")
            if alarm
            else (Level.UNKNOWN, "Incidents may have risen")
            if chances.min() < 0.05
            else (Level.NONE, "Incidents within the expected rate")
        )
        signal = Signal(INCIDENTS, *verdict, message, pvalue=float(chances.min()), alarm_line=alpha)
        yield watched.about(signal, scope, span if alarm else ())
