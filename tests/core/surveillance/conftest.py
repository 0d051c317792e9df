import pytest

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import list_findings
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.terms import Device, Terms
from tests.builders import folder_of

CONCLUSIONS = {
    "owner": "Quality team",
    "root_cause": "A new camera",
    "benefit_risk": "Unchanged",
    "action": "Recalibrate",
}


@pytest.fixture
def plan(opened, tmp_path):
    reference = add_path(opened, folder_of(tmp_path / "reference", 18), Reading())
    return save_plan(opened, "Plan", Terms(Device("Maker", "Device", "1", "ID-1", "Screening"), reference.id))


@pytest.fixture
def finding(opened, plan, tmp_path):
    bright = add_path(opened, folder_of(tmp_path / "bright", 10, level=220, seed=9), Reading())
    add_batches(opened, plan, bright)
    [only] = list_findings(opened)
    return only
