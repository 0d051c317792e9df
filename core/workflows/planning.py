"""The sample-size planner on image sets. Stores nothing but the feature cache."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..images.corruptions import Corruption
from ..images.groups import names_private_group, rows_where
from ..images.imageset import ImageSet, decoded_alike
from ..networks.encoder import Encoder, default_encoder
from ..networks.model_settings import NETWORKS
from ..networks.models import Model
from ..shift.draws import Population
from ..shift.methods import METHODS
from ..shift.power import detection_rate, size_for
from ..shift.result import Settings
from ..shift.sample import PixelLoader, Sample, joined
from ..shift.study_results import TARGET, Curve, PowerResult, Rate
from ..wording import listing, spoken
from .imitation import with_faults
from .outputs import shared_outputs
from .samples import pixel_loader, sample_of, versions

SIZES = (5, 10, 20, 40, 80, 160, 320, 640)
TRAINING_SIZES = (10, 20, 40, 80, 160)
_MOST_REFERENCE_PATIENTS = 500


@dataclass(frozen=True)
class PlannedShift:
    """Exactly one of `subgroup`, `corruption` and `other`."""

    subgroup: dict[str, list[str]] = field(default_factory=dict)
    corruption: Corruption | None = None
    other: ImageSet | None = None
    shares: Sequence[float] = ()
    """Of deployment patients that are affected; a curve for each. By default all are."""
    factors: Sequence[float] = ()
    """Or how many times as likely a subgroup's patient is to be drawn."""

    def __post_init__(self) -> None:
        if sum([bool(self.subgroup), self.corruption is not None, self.other is not None]) != 1:
            raise InputError("Plan for one kind of shift: a subgroup, a corruption, or another set mixed in.")
        if not all(0 <= share <= 1 for share in self.shares) or not all(
            factor > 0 for factor in self.factors
        ):
            raise InputError("A share must be from 0 to 1, and a factor above 0.")
        if self.factors and not self.subgroup:
            raise InputError("A factor applies to a subgroup only. Give a share instead.")

    def strengths(self, usual_share: float) -> dict[str, float]:
        """Each curve's title and share."""
        if self.subgroup:
            what = listing(
                f"{spoken(column)} '{' or '.join(groups)}'" for column, groups in self.subgroup.items()
            )
        elif self.corruption:
            what = self.corruption.title.lower()
        else:
            what = f"images from {self.other.recorded_name if self.other else ''}"
        before = f", from {usual_share:.0%} in the reference" * bool(self.subgroup)
        odds = usual_share / max(1 - usual_share, 1e-9)
        found = {
            f"{factor:g} times the odds of {what}": factor * odds / (1 + factor * odds)
            for factor in self.factors
        }
        shares = self.shares or (() if found else (1,))
        return found | {f"{share:.0%} of patients with {what}{before}": share for share in shares}


def plan_sizes(
    reference: ImageSet,
    shift: PlannedShift,
    tests: Sequence[Settings] = (Settings(),),
    *,
    sizes: Sequence[int] = SIZES,
    training_sizes: Sequence[int] = TRAINING_SIZES,
    repeats: int = 60,
    model: Model | None = None,
    encoder: Encoder | None = None,
) -> PowerResult:
    """Detection rates from repeated draws of disjoint patients out of the reference. Sizes are in patients."""
    if not tests or repeats < 10 or min(*sizes, *training_sizes) < 5:
        raise InputError("The planner needs a test, at least 10 repeats, and sizes of at least 5 patients.")
    for column, groups in shift.subgroup.items():
        if names_private_group(reference.table, column, groups):
            raise InputError(
                f"That group of {spoken(column)} could point at a patient of '{reference.name}', and has too few to "
                "simulate. Choose a larger group, or another column."
            )
    encoder, first = encoder or default_encoder(), tests[0]
    second = reference.with_corruption(shift.corruption) if shift.corruption else shift.other
    sets = decoded_alike(reference, *([] if second is None else [second]))
    patients = np.concatenate([images.patient_keys() for images in sets])
    outputs, notes = _outputs([model.score(images) for images in sets] if model else sets, shift, model)
    own, *others = (
        sample_of(images, encoder, crop=first.crop, outputs=each)
        for images, each in zip(sets, outputs, strict=True)
    )
    if any(METHODS[test.method].needs_faults for test in tests):
        own = with_faults(own, sets[0], encoder, crop=first.crop)
    pool = joined(own, *others)
    usual = np.arange(len(pool)) < len(reference)
    affected = rows_where(reference.table, shift.subgroup) if shift.subgroup else ~usual
    population = Population(patients, usual, affected, 0)
    needy = listing(
        {METHODS[test.method].short_title for test in tests if METHODS[test.method].needs_outputs}
    )
    if needy and not len(pool.outputs.columns):
        notes.append(f"{needy} is left out, as it needs the model's outputs for every simulated image.")
        if not (tests := [test for test in tests if not METHODS[test.method].needs_outputs]):
            raise InputError(
                f"{needy} needs the model's outputs for every simulated image. Choose a model, or another test."
            )
    simulation = _Simulation(
        pool,
        min(len(set(patients[usual])) // 2, _MOST_REFERENCE_PATIENTS),
        repeats,
        pixel_loader(*sets, crop=first.crop),
    )
    curves, false_alarms = [], {}
    for test in tests:
        test = replace(test, permutations=test.permutations or max(199, round(10 / test.alpha) - 1))
        training = sorted(training_sizes) if METHODS[test.method].trains else []
        for title, share in shift.strengths(population.usual_share).items():
            curves.append(
                simulation.curve(replace(population, share=share), test, title, sorted(sizes), training)
            )
        null = replace(population, affected=np.zeros_like(usual))
        if tried := curves[-1].by_test_size:
            middle = tried[len(tried) // 2]
            if rate := simulation.rate(null, test, middle.patients, middle.training_patients):
                false_alarms[_title(test)] = rate
    provenance = versions(encoder) | (model.provenance() if model else {})
    return PowerResult(
        curves,
        false_alarms,
        simulation.reference_patients,
        repeats,
        first.alpha,
        first.seed,
        notes,
        provenance,
    )


def _outputs(
    sets: list[ImageSet], shift: PlannedShift, model: Model | None
) -> tuple[list[pd.DataFrame], list[str]]:
    if shift.corruption and not model:  # The table's scores are those of the clean images.
        return [pd.DataFrame()] * len(sets), []
    return shared_outputs(sets, required=False)


def _title(test: Settings) -> str:
    network = (
        f", {NETWORKS[test.network]} at {test.resolution or METHODS[test.method].resolution}"
        if test.network
        else ""
    )
    return METHODS[test.method].short_title + network


@dataclass(frozen=True)
class _Simulation:
    pool: Sample
    reference_patients: int
    repeats: int
    load: PixelLoader

    def rate(self, population: Population, test: Settings, tested: int, training: int) -> Rate | None:
        stage = f"{_title(test)}: batches of {tested + training} patients"
        sizes = self.reference_patients, tested, training
        return detection_rate(self.pool, population, test, sizes, self.repeats, load=self.load, stage=stage)

    def _until_certain(
        self, population: Population, test: Settings, designs: list[tuple[int, int]]
    ) -> list[Rate]:
        rates: list[Rate] = []
        for tested, training in designs:
            if (rates and rates[-1].rate >= 0.98) or not (
                rate := self.rate(population, test, tested, training)
            ):
                break
            rates.append(rate)
        return rates

    def curve(
        self, population: Population, test: Settings, shift: str, sizes: list[int], training_sizes: list[int]
    ) -> Curve:
        # As in the paper, each size varies while the other stays fixed.
        by_training = self._until_certain(
            population, test, [(sizes[min(2, len(sizes) - 1)], n) for n in training_sizes]
        )
        training = (
            by_training[len(by_training) // 2].training_patients
            if by_training
            else min(training_sizes, default=0)
        )
        by_test = self._until_certain(population, test, [(n, training) for n in sizes])
        needed = size_for(TARGET, [rate.patients for rate in by_test], [rate.rate for rate in by_test])
        return Curve(_title(test), shift, by_test, by_training, needed and needed + training)
