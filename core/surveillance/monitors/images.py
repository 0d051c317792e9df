"""Have the images or the patients shifted, in this batch or since an earlier one? On its own, that is a change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.judging.recording import recalled
from ...checks.shift.catalogue import METHODS
from ...checks.shift.result import ShiftResult
from ...checks.shift.settings import ShiftOptions
from ...errors import WeightsError
from ...verdicts import Level
from ...wording import count, group_key
from .contract import Observation, Watched, Window
from .moves import FEWEST_IN_A_BASELINE
from .patients import patient_signals
from .readable import UNREADABLE, with_all_that_can_be_read
from .signal import IMAGES, Signal
from .timeline import site_column

if TYPE_CHECKING:
    from ...checks.shift.repeated import Look
    from ...checks.shift.run import Compared
    from ...stats.sample import Sample

_MOST_EXPLAINED = 3


def watch_images(watched: Watched) -> Observation:
    window, sets = watched.window(IMAGES, "", ""), watched.timeline.sets
    compared = [sets[i] for i in (*window.baseline, watched.position)]
    if (
        not all(each.is_pictured for each in compared)
        and not METHODS[watched.timeline.terms.method].needs_outputs
    ):
        notes = (
            ["Not every set has images, so only the tables were compared."]
            if any(each.images for each in compared)
            else []
        )
        return Observation(list(patient_signals(watched)), notes)
    if untested := watched.why_untested(window):
        return Observation([Signal(IMAGES, Level.UNKNOWN, *untested)])
    try:
        return _ImageWatch(watched).observe()
    except WeightsError:
        raise
    except UNREADABLE:  # Its message may name files, which must stay out of the history.
        message = (
            "The images of this batch or of the baseline could not be read, or lack what the plan's test needs. A "
            "shift test on them says why."
        )
        return Observation([Signal(IMAGES, Level.UNKNOWN, "The images could not be compared", message)])


class _ImageWatch:
    """It imports torch as it runs, so that a plan without images never does."""

    def __init__(self, watched: Watched) -> None:
        self.watched, self.timeline, self.terms = watched, watched.timeline, watched.timeline.terms
        self.windows = {
            scope: watched.window(IMAGES, "", self.timeline.sites[scope]) for scope in watched.scopes
        }
        self.notes: list[str] = []

    def observe(self) -> Observation:
        from ...checks.samples import versions
        from ...checks.shift.repeated import Series, looks
        from ...stats.sample import joined

        places, compared = self._readable()
        first, series = compared.samples[0], {}

        def sample_of(positions: Sequence[int], scope: int) -> "Sample":
            own = [
                sample.take(self._at(scope, cases)) if scope else sample
                for (position, cases), sample in zip(places, compared.samples, strict=True)
                if position in positions
            ]
            counted = [name for name in first.counted if not (scope and name == self._site_column)]
            whole = replace(joined(*own), faults=first.faults, counted=tuple(counted))
            # The results have a monitor of their own.
            return (
                whole if METHODS[self.terms.method].needs_outputs else replace(whole, outputs=pd.DataFrame())
            )

        present = {position for position, _ in places}
        for scope, (baseline, recent) in self.windows.items():
            self.windows[scope] = window = Window(baseline, [i for i in recent if i in present])
            if baseline and window.recent:
                normal = sample_of(baseline, 0 if self._borrows(scope) else scope)
                normal = replace(normal, counted=sample_of(baseline[:1], scope).counted)
                series[scope] = Series(normal, [sample_of([i], scope) for i in window.recent])
        rng = np.random.default_rng([self.terms.seed, self.watched.number])
        found = dict(
            zip(series, looks(list(series.values()), self.terms.test, self.watched.alpha, rng), strict=True)
        )
        signals = list(self._signals(found, first.unit))
        return Observation(
            signals,
            [*compared.notes, *found[0].notes, *self.notes],
            versions(compared.encoder, strong=compared.strong),
        )

    def _readable(self) -> "tuple[list[tuple[int, Cases]], Compared]":
        """The parts to compare, and their samples. An earlier batch that can no longer be read is left out."""
        from ...checks.shift.run import samples_for

        needed = {self.watched.position, *(i for window in self.windows.values() for i in window.baseline)}
        earlier = {i for window in self.windows.values() for i in window.recent} - needed

        def attempt(positions: list[int]) -> "tuple[list[tuple[int, Cases]], Compared]":
            places = [(i, part) for i in positions for part in self._parts(i)]
            return places, samples_for([part for _, part in places], self.terms.test)

        found, left_out = with_all_that_can_be_read(attempt, needed, earlier)
        self.notes += [
            f"The images of {self.watched.period([i])} could no longer be read, and were left out."
            for i in left_out
        ]
        return found

    def _parts(self, position: int) -> Sequence[Cases]:
        batch = self.timeline.sets[position]
        return (
            batch.parts if METHODS[self.terms.method].needs_outputs or not batch.is_pictured else batch.images
        )

    def _patients(self, scope: int, positions: Sequence[int]) -> int:
        """Of those that were compared, who may be a sample."""
        own = (
            part.table["patient"].iloc[self._at(scope, part) if scope else slice(None)]
            for i in positions
            for part in self._parts(i)
        )
        return pd.concat(own).str.casefold().nunique()

    @property
    def _site_column(self) -> str | None:
        return site_column(self.timeline.tables[0], self.terms)

    def _borrows(self, scope: int) -> bool:
        return self.timeline.tally.patients[scope, self.windows[scope].baseline].sum() < FEWEST_IN_A_BASELINE

    def _at(self, scope: int, cases: Cases) -> np.ndarray:
        """The rows of this site."""
        if not (column := site_column(cases.table, self.terms)):
            return np.arange(0)
        values, wanted = cases.table[column], group_key(self.timeline.sites[scope])
        return np.flatnonzero(
            values.isin([each for each in values.dropna().unique() if group_key(each) == wanted])
        )

    def _signals(self, found: "dict[int, Look]", unit: str) -> Iterator[Signal]:
        watched = self.watched
        shifted = sorted(
            (s for s in found if found[s].pvalue <= watched.alpha), key=lambda s: (s > 0, found[s].pvalue)
        )
        new = [scope for scope in shifted if watched.explains(self.timeline.sites[scope])]
        for scope, window in self.windows.items():
            if scope not in found:
                yield watched.about(
                    Signal(IMAGES, Level.UNKNOWN, *(watched.why_untested(window) or ("", ""))), scope
                )
                continue
            signal = partial(Signal, IMAGES, pvalue=found[scope].pvalue, alarm_line=watched.alpha)
            if scope in shifted:
                span = window.recent[-found[scope].span :]
                message = (
                    f"They differ from the baseline, most likely starting with {watched.period(span[:1])}. That is "
                    "not proof of harm."
                )
                wanted = scope in new[:_MOST_EXPLAINED]
                shift = self._explained(scope, span) if wanted else None
                yield watched.about(
                    signal(Level.CHANGE, f"The {unit}s changed", message, shift=shift), scope, span
                )
            elif found[scope].span:
                patients = count(self._patients(scope, window.recent), "patient")
                message = (
                    f"{patients} of {watched.period(window.recent)} differ no more than chance explains."
                )
                yield watched.about(signal(Level.NONE, "No shift detected", message), scope)
            else:
                yield watched.about(
                    signal(Level.UNKNOWN, "Too few patients to tell", "Later batches add to the evidence."),
                    scope,
                )

    def _explained(self, scope: int, span: list[int]) -> ShiftResult | None:
        from ...checks.shift.run import compare_sets

        def parts(positions: Sequence[int], site: int) -> list[Cases]:
            whole = [part for i in positions for part in self._parts(i)]
            return [
                part
                for part in (each.select(self._at(site, each)) if site else each for each in whole)
                if len(part)
            ]

        normal = max(parts(self.windows[scope].baseline, 0 if self._borrows(scope) else scope), key=len)
        options = ShiftOptions(replace(self.terms.test, method="auto"), recalled(self.terms.task, normal))
        try:
            return compare_sets(normal, parts(span, scope), options)
        except UNREADABLE:
            self.notes.append(
                "What changed could not be explained, since some images or labels could not be read."
            )
            return None
