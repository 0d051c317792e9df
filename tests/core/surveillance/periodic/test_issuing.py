import io
from datetime import date

import pandas as pd
from pypdf import PdfReader

from shiftwatch.core.example.study import add_late_labels
from shiftwatch.core.store.reports import issued_pdf
from shiftwatch.core.store.verification import verify
from shiftwatch.core.surveillance.batches import add_batches, look_again
from shiftwatch.core.surveillance.periodic.conclusions import conclusions_of
from shiftwatch.core.surveillance.periodic.document import SECTIONS
from shiftwatch.core.surveillance.periodic.issuing import issue_report, period_of
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.status import status_of
from shiftwatch.core.verdicts import Level
from tests.builders import pdf_text, shiftwatch
from tests.core.surveillance.builders import month_of, plan_on_results, stored
from tests.core.surveillance.conftest import CONCLUSIONS


def test_the_example_year_from_alarm_to_report(opened, sets, example, tmp_path):
    assert len(add_batches(opened, example.plan, example.field_year, by_month=True).runs) == 12
    looks = [look for _, look in status_of(opened, example.plan.id).looks]
    assert not any(look.level.needs_a_person for look in looks[:7])
    assert [look.level for look in looks[7:]] == [Level.CHANGE] * 3 + [Level.ALARM] * 2
    add_late_labels(sets, example.field_year)
    assert look_again(opened).runs[0].headline == "Sensitivity misses its claim"
    finding = shiftwatch("findings", "--json")[-1]
    assert "at North, from 2025-08" in finding["title"]
    entries = [part for name, text in CONCLUSIONS.items() for part in (f"--{name.replace('_', '-')}", text)]
    shiftwatch("finding", finding["id"], *entries, "--close")
    latest = verify(opened).latest_hash
    issued = shiftwatch("report", example.plan.name, "--pdf", tmp_path / "a.pdf", "--json")
    pdf = (tmp_path / "a.pdf").read_bytes()
    text, reader = pdf_text(pdf), PdfReader(io.BytesIO(pdf))
    left_out = {each.TITLE for each in SECTIONS} - {item.title for item in reader.outline}
    assert left_out == {"Audits", "Incidents", "Robustness"} and b"pdfaid" in pdf
    assert all(words in text for words in ("A new camera", "synthetic data", "Page 2 of", "Quality: poor"))
    assert (
        latest in text.replace(" ", "")
        and "images/" not in text
        and not any(page.images for page in reader.pages)
    )
    assert issued_pdf(opened, issued["report"]) == pdf and verify(opened, latest).problems == []
    spring = pdf_text(
        issued_pdf(opened, issue_report(opened, example.plan, date(2025, 1, 1), date(2025, 6, 30)).id)
    )
    assert "Images and patients Alarm" not in spring and "No alarm" in spring and "A new camera" not in spring


def levels(workspace, plan, start=None, end=None):
    period = period_of(workspace, status_of(workspace, plan.id), start, end)
    return {each.subject: each.level for each in conclusions_of(period)}, period


def test_every_version_gets_its_conclusion_and_nothing_untested_is_green(opened, tmp_path):
    plan = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.8})
    add_batches(opened, plan, stored(opened, tmp_path, month_of(1, sensitivity=0.31)))
    plan = save_plan(opened, plan.name, plan.terms, reason="Again", after=plan)
    add_batches(opened, plan, stored(opened, tmp_path, month_of(2).drop(columns=["label", "score"])))
    found, _ = levels(opened, plan)
    assert found["Sensitivity of at least 80%, version 1 of the plan"] is Level.ALARM
    assert found["Sensitivity of at least 80%, version 2 of the plan"] is Level.UNKNOWN
    february, _ = levels(opened, plan, date(2025, 2, 1))
    assert february["Results"] is february["Performance"] is Level.UNKNOWN


def test_cases_are_placed_by_their_own_dates(opened, tmp_path):
    plan, months = plan_on_results(opened, tmp_path), pd.concat([month_of(1), month_of(2, flagged=0.7)])
    add_batches(opened, plan, stored(opened, tmp_path, months))
    found, period = levels(opened, plan, date(2025, 1, 15), date(2025, 2, 10))
    assert found["Results"] is Level.ALARM
    assert period.versions[0].cases == months.date.between("2025-01-15", "2025-02-10").sum()
    assert period.before[0].cases == (months.date < "2025-01-15").sum()


def test_a_conclusion_is_printed_in_any_script_and_the_tables_export(opened, tmp_path):
    plan = plan_on_results(opened, tmp_path)
    add_batches(opened, plan, stored(opened, tmp_path, month_of(1, sites=["=North", "South"])))
    files = ["--pdf", tmp_path / "a.pdf", "--csv", tmp_path / "a.csv"]
    shiftwatch("report", "Plan", "--conclusion", "Sensitivity ≥ 80% → 결론 سلام", *files)
    text = pdf_text(tmp_path / "a.pdf")
    assert "≥ 80% → 결론" in text and "[U+" not in text
    assert ["'=North", "150"] in pd.read_csv(tmp_path / "a.csv")[["Column 1", "Column 2"]].values.tolist()
