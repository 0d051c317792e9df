import pytest

from shiftwatch.core import InputError
from shiftwatch.core.checks.shift.settings import look_settings
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import edit_finding, list_findings
from shiftwatch.core.surveillance.monitors.images import look_at
from shiftwatch.core.surveillance.plan_sets import plan_inputs
from shiftwatch.core.surveillance.status import status_of
from tests.builders import folder_of
from tests.core.surveillance.conftest import CONCLUSIONS


def test_an_alarm_opens_one_empty_finding_and_closing_starts_afresh(opened, sets, plan, finding, tmp_path):
    assert not any((finding.owner, finding.root_cause, finding.benefit_risk, finding.action))
    add_batches(
        opened, plan, add_path(opened, folder_of(tmp_path / "still", 10, level=220, seed=10), Reading())
    )
    assert list_findings(opened) == [finding]
    assert "brighter" in " ".join(
        c.sentence for c in status_of(opened, plan.id).looks[0][1].images.shift.explanation.causes
    )
    with pytest.raises(InputError, match="fill in: owner; root cause"):
        edit_finding(opened, finding, {}, close=True)
    edit_finding(opened, finding, CONCLUSIONS, close=True)
    mended = add_path(opened, folder_of(tmp_path / "mended", 10, seed=11), Reading())
    [run] = add_batches(opened, plan, mended).runs
    reference, settings = plan_inputs(opened, plan)[0], look_settings(plan.terms.test, plan.terms.horizon)
    alone, _ = look_at(reference, [sets.open(mended)], settings, 3)
    assert status_of(opened, plan.id).looks[-1][1].images.pvalue == alone.pvalue
    assert run.headline == status_of(opened, plan.id).state[1] == "No shift detected"
