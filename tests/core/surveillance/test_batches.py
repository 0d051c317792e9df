import io
import subprocess
from dataclasses import replace
from datetime import date, timedelta

import pytest
from pypdf import PdfReader

from shiftwatch.core import InputError
from shiftwatch.core.cli.sets import sets
from shiftwatch.core.intake.assembly import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.store.runs import list_runs
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import ConflictError, edit_finding, find_finding, list_findings
from shiftwatch.core.surveillance.inbox import monitor_folder
from shiftwatch.core.surveillance.periodic.document import SECTIONS
from shiftwatch.core.surveillance.periodic.issuing import issue_report
from shiftwatch.core.surveillance.plan import Device, Terms
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.status import status_of
from tests.builders import COMMAND, folder_of, pdf_text, shiftwatch

CONCLUSIONS = {
    "owner": "Quality team",
    "root_cause": "A new camera",
    "benefit_risk": "Unchanged",
    "action": "Recalibrate",
}


@pytest.fixture
def plan(tmp_path):
    reference = add_path(folder_of(tmp_path / "reference", 18), Reading())
    return save_plan("Plan", Terms(Device("Maker", "Device", "1", "ID-1", "Screening"), reference.id))


@pytest.fixture
def finding(plan, tmp_path):
    add_batches(plan, add_path(folder_of(tmp_path / "bright", 10, level=220, seed=9), Reading()))
    [opened] = list_findings()
    return opened


def test_monitoring_twice_and_at_once_counts_each_batch_once(plan, tmp_path):
    inbox = tmp_path / "inbox"
    for month in (1, 2):
        folder_of(inbox / f"2025-0{month}", 8, seed=month)
    rivals = [
        subprocess.Popen([COMMAND, "monitor", "Plan", inbox], stdout=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [rival.wait() for rival in rivals] == [0, 0]
    before = status_of(plan.id).looks
    assert [look.batch for _, look in before] == ["2025-01", "2025-02"]
    (inbox / "2025-01").rename(inbox / "renamed")
    folder_of(inbox / "2025-02", 14, seed=2)
    (inbox / "2025-00").mkdir()
    arrivals = monitor_folder(plan, inbox, Reading())
    assert [run.sets[1].accounting.used for run in arrivals.runs] == [6]
    assert "2025-00 was not counted" in arrivals.failures[0]
    assert status_of(plan.id).looks[:2] == before and all(run.plan == plan.id for run in list_runs())


def test_a_plan_is_fixed_and_a_change_is_a_version_with_a_reason(plan, tmp_path):
    batch = add_path(folder_of(tmp_path / "a", 8, seed=3), Reading())
    add_batches(plan, batch)
    sets.change_reading(sets.SETS.find(plan.terms.reference), Reading(patient_pattern="{patient}x*"))
    with pytest.raises(InputError, match="has changed since the plan was saved"):
        add_batches(plan, batch)
    with pytest.raises(InputError, match="needs a reason"):
        save_plan("Plan", plan.terms, after=plan)
    second = save_plan("Plan", replace(plan.terms, horizon=6), reason="Shorter", after=plan)
    with pytest.raises(InputError, match="newer version"):
        save_plan("Plan", plan.terms, reason="Late", after=plan)
    assert add_batches(second, batch).runs == []
    status = status_of(plan.id)
    assert [version.terms.horizon for version in status.versions] == [12, 6]
    assert status.current_looks == []
    assert replace(status, today=status.today + timedelta(40)).state[1] == "A batch is overdue"


def test_an_alarm_opens_one_empty_finding_and_closing_starts_afresh(plan, finding, tmp_path):
    assert not any((finding.owner, finding.root_cause, finding.benefit_risk, finding.action))
    add_batches(plan, add_path(folder_of(tmp_path / "still", 10, level=220, seed=10), Reading()))
    assert list_findings() == [finding]
    assert "brighter" in " ".join(c.sentence for c in status_of(plan.id).looks[0][1].shift.explanation.causes)
    with pytest.raises(InputError, match="fill in: owner; root cause"):
        edit_finding(finding, {}, close=True)
    edit_finding(finding, CONCLUSIONS, close=True)
    [run] = add_batches(plan, add_path(folder_of(tmp_path / "mended", 10, seed=11), Reading())).runs
    assert run.headline == status_of(plan.id).state[1] == "No shift detected"


def test_two_editors_never_overwrite_each_other(finding):
    with acting_as("first@example.org"):
        edit_finding(finding, {"owner": "A", "root_cause": "Camera"})
    with acting_as("second@example.org"):
        edit_finding(finding, {"owner": "", "action": "Retrain"})
        with pytest.raises(ConflictError, match="root cause to 'Camera'"):
            edit_finding(finding, {"root_cause": "Lighting"})
    now = find_finding(finding.id)
    assert (now.owner, now.root_cause, now.action) == ("A", "Camera", "Retrain")
    *_, first, second = read_trail("finding")
    assert (first.who, second.who, second.earlier) == ("first@example.org", "second@example.org", first.value)


def test_the_example_year_from_alarm_to_report(example, tmp_path):
    assert len(add_batches(example.plan, example.field_year, by_month=True).runs) == 12
    looks = [look for _, look in status_of(example.plan.id).looks]
    assert [look.alarm for look in looks] == [False] * 7 + [True] * 5 and looks[7].likely_start == "2025-08"
    [opened] = shiftwatch("findings", "--json")
    entries = [part for name, text in CONCLUSIONS.items() for part in (f"--{name.replace('_', '-')}", text)]
    shiftwatch("finding", opened["id"], *entries, "--close")
    latest = verify().latest_hash
    issued = shiftwatch("report", example.plan.name, "--pdf", tmp_path / "a.pdf", "--json")
    pdf = (tmp_path / "a.pdf").read_bytes()
    text, reader = pdf_text(pdf), PdfReader(io.BytesIO(pdf))
    assert [item.title for item in reader.outline] == [
        section.TITLE for section in SECTIONS
    ] and b"pdfaid" in pdf
    assert all(words in text for words in ("A new camera", "synthetic data", "Page 2 of", "Quality: poor"))
    assert (
        latest in text.replace(" ", "")
        and "images/" not in text
        and not any(page.images for page in reader.pages)
    )
    assert issued_pdf(issued["report"]) == pdf and verify(latest).problems == []
    spring = pdf_text(issued_pdf(issue_report(example.plan, date(2025, 1, 1), date(2025, 6, 30)).id))
    assert "No shift detected in this period" in spring and "A new camera" not in spring
