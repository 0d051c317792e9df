"""A hospital's month on results alone, in real Chromium."""

from playwright.sync_api import expect

from shiftwatch.core.surveillance.findings import open_finding
from tests.core.surveillance.builders import month_of, plan_on_results, stored


def test_a_batch_is_confirmed_labelled_accepted_and_withdrawn(opened, tmp_path, server, visit):
    plan = plan_on_results(opened, tmp_path, claimed={"sensitivity": 0.8}, incident_rate=1)
    month = month_of(1, sex="F")
    stored(opened, tmp_path, month.drop(columns=["label", "date"]), "January")
    month[["case", "label"]].to_csv(labels := tmp_path / "labels.csv", index=False)
    reviewer = visit(f"{server.start().url}/device?plan={plan.id}")
    reviewer.choose("Month of the cases without a date", "January 2025")
    reviewer.press("Add to the plan")
    reviewer.sees("300 cases of 300 patients")
    reviewer.press("Count 1 batch")
    reviewer.sees("The mix of patients changed, from 2025-01")
    reviewer.click("Labels")
    reviewer.upload(labels)
    reviewer.press("Add the labels")
    reviewer.click("Status")
    reviewer.sees("Sensitivity meets its claim")
    reviewer.click("Incidents")
    reviewer.type("What happened?", "A slow answer")
    reviewer.press("Log the incident")
    reviewer.click("Status")
    reviewer.sees("1 incident logged")
    reviewer.page.get_by_role("link", name="The mix of patients changed").first.click()
    reviewer.click("Accept this change")
    reviewer.type("Why does it do no harm?", "A clinic for women joined")
    reviewer.press("Accept the change")
    reviewer.sees("Accepted by")
    reviewer.click("Issue the periodic report")
    reviewer.sees("Your conclusion")
    reviewer.open("Device")
    reviewer.click("Batches")
    reviewer.press("Withdraw")
    reviewer.type("Reason", "Of another device")
    reviewer.press("Withdraw this batch")
    reviewer.sees("Waiting for the first batch")


def test_a_slow_tab_does_not_bring_back_text_that_was_saved(opened, tmp_path, server, visit):
    finding = open_finding(opened, plan_on_results(opened, tmp_path), "A concern")
    reviewer = visit(f"{server.start().url}/finding?id={finding.id}")
    for label in ("Owner", "Root cause", "Effect on benefit", "Action"):
        reviewer.type(label, "Settled")
    redraw_late = reviewer.lags(lambda: reviewer.press("Save and close"))
    reviewer.sees("This finding is closed.")
    redraw_late()
    reviewer.sees("This finding is closed.")
    expect(reviewer.page.get_by_role("textbox", name="Owner")).to_have_count(0)
