"""How often a test detects a planted shift, and how many patients that takes (Koch et al. 2024, figures 2 to 5)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ... import progress
from ...networks.model_settings import NETWORKS
from ...stats.intervals import proportion
from ...stats.sample import PixelLoader, Sample
from ..shift.catalogue import METHODS
from ..shift.comparison import pvalue_of
from ..shift.settings import Settings
from .draws import OutOfPatientsError, Population
from .result import TARGET, Curve, Rate, SampleSizeOptions


@dataclass(frozen=True)
class Simulation:
    pool: Sample
    reference_patients: int
    options: SampleSizeOptions
    load: PixelLoader

    def curve(self, population: Population, test: Settings, shift: str) -> Curve:
        sizes = sorted(self.options.sizes)
        training_sizes = sorted(self.options.training_sizes) if METHODS[test.method].trains else []
        # As in the paper, each size varies while the other stays fixed.
        by_training = self._until_certain(population, test, [(sizes[:3][-1], n) for n in training_sizes])
        training = training_sizes[len(by_training) // 2] if training_sizes else 0
        by_test = self._until_certain(population, test, [(n, training) for n in sizes])
        needed = size_for(TARGET, [rate.patients for rate in by_test], [rate.rate for rate in by_test])
        return Curve(_title(test), shift, by_test, by_training, needed and needed + training)

    def _until_certain(
        self, population: Population, test: Settings, sizes: list[tuple[int, int]]
    ) -> list[Rate]:
        rates = []
        for tested, training in sizes:
            if rate := self.rate(population, test, tested, training):
                rates.append(rate)
            if not rate or rate.rate >= 0.98:
                break
        return rates

    def rate(self, population: Population, test: Settings, tested: int, training: int) -> Rate | None:
        """With these patients to test and to train on. None if the pool is too small.

        The deployment side keeps no attributes, as in the field.
        """
        if training:
            test = replace(test, training_share=training / (training + tested))
        repeats, outcomes = self.options.repeats, list[bool]()
        for repeat in range(repeats):
            progress.report(f"{_title(test)}: batches of {tested + training} patients", repeat, repeats)
            rng = np.random.default_rng([test.seed, repeat])
            try:
                first, second = population.draw(self.reference_patients, tested + training, rng, whole=True)
            except OutOfPatientsError:
                if repeat - len(outcomes) >= 0.1 * repeats:  # The draws that remain would be a biased few.
                    return None
                continue
            deployment = replace(self.pool.take(second), attributes=pd.DataFrame())
            seeded = replace(test, seed=int(rng.integers(2**32)))
            with progress.muted():
                outcomes.append(pvalue_of(self.pool.take(first), deployment, seeded, self.load) <= test.alpha)
        interval = proportion(np.array(outcomes), np.arange(len(outcomes)))
        return Rate(tested, training, float(np.mean(outcomes)), float(interval.low), float(interval.high))


def _title(test: Settings) -> str:
    network = f", {NETWORKS[test.network]} at {test.pixels}" if test.network else ""
    return METHODS[test.method].short_title + network + (", thorough" if test.effort == "thorough" else "")


def size_for(target: float, sizes: Sequence[int], rates: Sequence[float]) -> int | None:
    """The size at which the rate reaches `target`, between the sizes tried; None if it never does."""
    rising = (np.maximum.accumulate(rates) + np.minimum.accumulate(rates[::-1])[::-1]) / 2
    if not len(rising) or rising[-1] < target:
        return None
    first = int(np.argmax(rising >= target))
    around = slice(max(first - 1, 0), first + 1)
    return round(float(np.exp(np.interp(target, rising[around], np.log(sizes)[around]))))
