"""The sample-size planner on image sets. Stores nothing but the feature cache."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...cases.cases import Cases
from ...cases.groups import names_private_group, rows_where
from ...cases.image_set import ImageSet, decoded_alike
from ...cases.outputs import shared_outputs
from ...errors import InputError
from ...networks.default_encoder import default_encoder, strong_encoder
from ...stats.sample import joined
from ...wording import listing, spoken
from ..contract import Inputs, scored_alike
from ..samples import pixel_loader, sample_of, versions
from ..shift.catalogue import METHODS
from ..shift.effort import with_effort
from ..shift.faults import with_faults
from .detection import Simulation
from .draws import Population
from .pool import condensed
from .result import OTHER_ROLE, PlannedShift, PowerResult, SampleSizeOptions

if TYPE_CHECKING:
    from ...networks.models import Model

_MOST_REFERENCE_PATIENTS = 500


def run(inputs: Inputs, options: SampleSizeOptions) -> PowerResult:
    return plan_sizes(inputs.images["reference"], options, inputs.images.get(OTHER_ROLE), inputs.model)


def plan_sizes(
    reference: ImageSet,
    options: SampleSizeOptions,
    other: ImageSet | None = None,
    model: "Model | None" = None,
) -> PowerResult:
    """Detection rates from repeated draws of disjoint patients out of the reference."""
    shift, tests = options.shift, [with_effort(test) for test in options.tests]
    if sum([bool(shift.subgroup), shift.corruption is not None, other is not None]) != 1:
        raise InputError("Plan for one kind of shift: a subgroup, a corruption, or another set mixed in.")
    for column, groups in shift.subgroup.items():
        if names_private_group(reference.table, column, groups):
            raise InputError(
                f"That group of {spoken(column)} could point at a patient of '{reference.name}', and has too few to "
                "simulate. Choose a larger group, or another column."
            )
    encoder, first = default_encoder(), tests[0]
    strong = next(filter(None, (strong_encoder(test.effort) for test in tests)), None)
    second = reference.with_corruption(shift.corruption) if shift.corruption else other
    sets = decoded_alike(*(each.prepared_as(first) for each in (reference, second) if each is not None))
    patients = np.concatenate([images.patient_keys() for images in sets])
    outputs, notes = _outputs(scored_alike(model, sets), shift, model)
    own, *others = (
        sample_of(images, encoder, outputs=each, strong=strong)
        for images, each in zip(sets, outputs, strict=True)
    )
    if any(METHODS[test.method].needs_faults for test in tests):
        own = with_faults(own, sets[0], encoder)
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
    reference_patients = min(len(set(patients[usual])) // 2, _MOST_REFERENCE_PATIENTS)
    curves, false_alarms = [], {}
    for test in tests:
        own_pool = condensed(pool) if test.method == "auto" else pool
        simulation = Simulation(own_pool, reference_patients, options, pixel_loader(*sets))
        test = replace(test, permutations=test.permutations or max(199, round(10 / test.alpha) - 1))
        for title, share in _strengths(shift, other, population.usual_share).items():
            curves.append(simulation.curve(replace(population, share=share), test, title))
        null = replace(population, affected=np.zeros_like(usual))
        if tried := curves[-1].by_test_size:
            middle = tried[len(tried) // 2]
            if rate := simulation.rate(null, test, middle.patients, middle.training_patients):
                false_alarms[curves[-1].test] = rate
    return PowerResult(
        curves=curves,
        false_alarms=false_alarms,
        reference_patients=reference_patients,
        repeats=options.repeats,
        alpha=first.alpha,
        seed=first.seed,
        notes=notes,
        versions=versions(encoder, model, strong),
    )


def _strengths(shift: PlannedShift, other: ImageSet | None, usual_share: float) -> dict[str, float]:
    """Each curve's title and share."""
    what = listing(f"{spoken(column)} '{' or '.join(groups)}'" for column, groups in shift.subgroup.items())
    if other is not None:
        what = f"images from {other.recorded_name}"
    elif shift.corruption:
        what = shift.corruption.title.lower()
    before = f", from {usual_share:.0%} in the reference" if shift.subgroup else ""
    odds = usual_share / max(1 - usual_share, 1e-9)
    found = {
        f"{factor:g} times the odds of {what}": factor * odds / (1 + factor * odds)
        for factor in shift.factors
    }
    shares = shift.shares or (() if found else (1,))
    return found | {f"{share:.0%} of patients with {what}{before}": share for share in shares}


def _outputs(
    sets: list[Cases], shift: PlannedShift, model: "Model | None"
) -> tuple[list[pd.DataFrame], list[str]]:
    if shift.corruption and not model:  # The table's scores are those of the clean images.
        return [pd.DataFrame()] * len(sets), []
    return shared_outputs(sets, required=False)
