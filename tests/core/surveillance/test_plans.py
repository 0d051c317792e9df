from dataclasses import replace
from datetime import timedelta

import pytest

from shiftwatch.core import InputError
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.set_revisions import change_reading
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.status import status_of
from tests.builders import folder_of


def test_a_plan_is_fixed_and_a_change_is_a_version_with_a_reason(opened, sets, plan, tmp_path):
    batch = add_path(opened, folder_of(tmp_path / "a", 8, seed=1), Reading())
    add_batches(opened, plan, batch)
    change_reading(sets, sets.find(plan.terms.reference), Reading(patient_pattern="{patient}x*"))
    with pytest.raises(InputError, match="has changed since the plan was saved"):
        add_batches(opened, plan, batch)
    with pytest.raises(InputError, match="needs a reason"):
        save_plan(opened, "Plan", plan.terms, after=plan)
    second = save_plan(opened, "Plan", replace(plan.terms, horizon=6), reason="Shorter", after=plan)
    with pytest.raises(InputError, match="newer version"):
        save_plan(opened, "Plan", plan.terms, reason="Late", after=plan)
    assert add_batches(opened, second, batch).runs == []
    status = status_of(opened, plan.id)
    assert [version.terms.horizon for version in status.versions] == [12, 6]
    assert status.current_batches == []
    # Whether or not its one batch raised a false alarm.
    assert replace(status, findings=[], today=status.today + timedelta(40)).state[1] == "A batch is overdue"
