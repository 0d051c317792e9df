from dataclasses import replace

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.backup import restore
from shiftwatch.core.store.set_revisions import change_reading
from shiftwatch.core.surveillance.plan_sets import plan_inputs
from shiftwatch.core.surveillance.plans import find_plan, save_plan
from tests.fixtures import PLAN_FORMAT_2


@pytest.mark.parametrize("saved_again", [False, True])
def test_a_plan_notices_only_a_change_that_matters(opened, sets, models, saved_again):
    restore(opened, PLAN_FORMAT_2)
    plan, reference, model = find_plan(opened, "Women only"), sets.find("Reference"), models.find("red")
    if saved_again:
        change_reading(sets, reference, Reading(day_first=False))
        plan = save_plan(opened, plan.name, plan.terms, reason="Again", after=plan)
    sets.rename(reference, "Renamed")
    change_reading(sets, reference, Reading(day_first=True))
    assert len(plan_inputs(opened, plan)[0]) == 21
    for change, changed, planned in (
        (lambda value: change_reading(sets, reference, value), Reading({"label": "ignored"}), Reading()),
        (
            lambda value: models.change_settings(model, value),
            replace(model.settings, crop=True),
            model.settings,
        ),
    ):
        change(changed)
        with pytest.raises(InputError, match="has changed since the plan was saved"):
            plan_inputs(opened, plan)
        change(planned)
        assert len(plan_inputs(opened, plan)[0]) == 21
