"""The list of monitors, and how they share a plan's false-alarm budget."""

from collections.abc import Collection
from dataclasses import replace

from ...verdicts import Level
from .contract import Monitor, Observation, Watched
from .images import watch_images
from .incidents import watch_incidents
from .performance import watch_performance
from .results import watch_results
from .signal import BETWEEN_BATCHES, IMAGES, INCIDENTS, PERFORMANCE, RESULTS, VOLUME, Signal
from .volume import watch_volume

MONITORS = [
    Monitor(RESULTS, 0.4, watch_results),
    Monitor(PERFORMANCE, 0.2, watch_performance),
    Monitor(IMAGES, 0.3, watch_images),
    Monitor(VOLUME, 0.05, watch_volume),
    Monitor(INCIDENTS, 0.05, watch_incidents),
]


def observe(watched: Watched, names: Collection[str] | None = None, repeats: int = 0) -> list[Observation]:
    """By these monitors, or all. `watched.alpha` is one batch's share of the budget, for all monitors.

    A monitor that can look again before the next batch spends 1/2, 1/6, 1/12 and so on of its share, which add up to 1.
    """
    total, found = sum(each.share for each in MONITORS), []
    for monitor in MONITORS:
        if names is None or monitor.name in names:
            own = replace(watched, alpha=watched.alpha * monitor.share / total)
            if monitor.name in BETWEEN_BATCHES:  # It takes in any batches after a late one.
                last = len(watched.timeline.sets) - 1 if watched.sees_later_batches else watched.position
                own = replace(own, alpha=own.alpha / (repeats + 1) / (repeats + 2), position=last)
            found.append(_without_false_comfort(monitor.watch(own)))
    return found


def _without_false_comfort(observed: Observation) -> Observation:
    """A group may be too small to show what all cases together do. Only a change in one group clears the rest."""
    faults = [each for each in observed.signals if each.level.needs_a_person]
    placed = {each.topic for each in faults if each.group and each.level is Level.CHANGE}
    open_ = {each.topic for each in faults if not each.group} - placed

    def checked(signal: Signal) -> Signal:
        if signal.level is not Level.NONE or signal.topic not in open_:
            return signal
        return replace(signal, level=Level.UNKNOWN, headline="Not cleared while all cases together differ")

    return replace(observed, signals=list(map(checked, observed.signals)))
