"""A reviewer's whole job on the example study, in real Chromium, from an empty workspace."""

import re
import shutil

from playwright.sync_api import expect

from shiftwatch.core.cache import CACHE
from tests.builders import pdf_text


def test_from_an_empty_workspace_to_the_report(example_workspace, workspace, server, visit):
    workspace.mkdir()
    shutil.copy(example_workspace[0] / CACHE, workspace)  # Only so that no image is encoded twice.
    reviewer = visit(server.start().url)
    get_a_verdict(reviewer)
    see_who_is_affected(reviewer)
    triage(reviewer)
    study_robustness_and_attention(reviewer)
    plan_and_watch(reviewer)
    close_the_finding(reviewer, visit)
    issue_the_report(reviewer)


def get_a_verdict(reviewer):
    reviewer.press("Load the example study")
    reviewer.sees("Waiting for the first batch")
    reviewer.open("Shift test")
    reviewer.choose("Deployment set", "fourth quarter")
    reviewer.sees("Press Run to learn")
    reviewer.press("Run")
    reviewer.sees("The deployment images differ from the reference by more")
    reviewer.sees("concentrated in images with site 'North'")
    reviewer.sees("Typical reference")
    expect(reviewer.page.get_by_text("are sharper")).to_have_count(0)
    reviewer.click("Settings")
    reviewer.choose("False-alarm rate", "1%")
    reviewer.sees("The choices have changed since this result")


def see_who_is_affected(reviewer):
    reviewer.click("See who is affected")
    reviewer.sees("Subgroups by")
    reviewer.press("Run")
    reviewer.sees("The deployment set as a whole falls short")
    expect(reviewer.page.get_by_role("row", name="Version: 1.1 Deployment Sensitivity 17%")).to_be_visible()


def triage(reviewer):
    reviewer.open("Triage")
    reviewer.press("Run")
    reviewer.sees("3 to discard")
    reviewer.sees("The model's answer: class")
    reviewer.click("Graded by a person")
    reviewer.page.get_by_role("button", name="Next page").click()  # At once, before the screen has answered.
    reviewer.sees(re.compile(r"^1 of \d+ images decided"))
    reviewer.click("Undecided only")
    reviewer.press("All at once")
    reviewer.page.get_by_test_id("stPopoverBody").get_by_text("Retake or reject").click()
    reviewer.press(re.compile(r"Decide \d+ images"))
    reviewer.sees("Every image of this list has a decision")
    reviewer.click("Undecided only")
    reviewer.sees("Decided by")
    reviewer.click("Not decided")
    reviewer.press("All at once")
    reviewer.sees("For the 1 undecided image")
    reviewer.page.keyboard.press("Escape")
    reviewer.press("Look closer")
    reviewer.sees("triage's own reading")
    reviewer.page.get_by_role("dialog").locator("canvas[data-drawn]").nth(1).wait_for()
    reviewer.page.keyboard.press("Escape")


def study_robustness_and_attention(reviewer):
    reviewer.open("Model")
    reviewer.click("Train a stand-in")
    reviewer.press("Train")
    reviewer.sees("The model agrees with the label")
    reviewer.click("See where it looks")
    reviewer.sees("Maps of")
    reviewer.press("Run")
    reviewer.sees("It is not the monitored device")
    reviewer.open("Robustness")
    reviewer.click("Deployment by class")
    reviewer.shows("Deployment set", "Synthetic fourth quarter")
    reviewer.choose("Also measure a model", "Stand-in")
    reviewer.press("Run")
    reviewer.sees("A shift shows in")
    reviewer.open("History")
    reviewer.page.get_by_role("link", name="Deployment by class").click()
    reviewer.sees("Click a cell")
    reviewer.settle()
    reviewer.page.locator(".heatmap-label").nth(2).click(force=True)
    reviewer.sees("Class '1', Synthetic fourth quarter")
    reviewer.sees("Maps. Deployment")
    reviewer.page.keyboard.press("Escape")


def plan_and_watch(reviewer):
    reviewer.open("Planner")
    reviewer.click("Settings")
    reviewer.page.get_by_label("Simulated tests for each point").fill("10")
    reviewer.page.keyboard.press("Enter")
    reviewer.press("Run")
    reviewer.sees("Detection by batch size")
    reviewer.open("Plans")
    reviewer.click("Make a plan")
    reviewer.choose("Effort", "Quick")
    reviewer.make_plan("Our own")
    for quarter, batches in (("first", "So far 3"), ("fourth", "So far 6")):
        reviewer.choose("Set from the field", f"{quarter} quarter")
        reviewer.press("Add to the plan")
        reviewer.press("Count 3 batches")
        reviewer.sees(batches)
    reviewer.reload()
    reviewer.shows("Plan", "Our own")
    reviewer.sees("What was received")
    reviewer.click("Status")
    reviewer.sees("Sites by batch")
    reviewer.open("Overview")
    reviewer.sees("A version that the plan does not name, from 2025-11")


def close_the_finding(reviewer, visit):
    reviewer.page.get_by_role("link", name="The images changed").click()
    reviewer.sees("What changed")
    colleague = visit(reviewer.page.url)
    colleague.type("Owner", "Quality team")
    colleague.press("Save and close")
    colleague.sees("To close the finding, fill in")
    colleague.page.get_by_role("button", name="Save", exact=True).click()
    colleague.sees("Saved.")
    for label, text in (
        ("Root cause", "A new camera"),
        ("Effect on", "Sensitivity fell"),
        ("Action", "Revalidate"),
    ):
        reviewer.type(label, text)
    reviewer.press("Save and close")
    reviewer.sees("someone else set the owner to 'Quality team'")
    reviewer.press("Save and close")
    reviewer.sees("This finding is closed")


def issue_the_report(reviewer):
    reviewer.click("Issue the periodic report")
    reviewer.press("Issue the report")
    text = pdf_text(reviewer.download("Download report"))
    for words in (
        "the device failed or behaved differently",
        "What changed at North",
        "A new camera",
        "Quality team",
    ):
        assert words in text
    reviewer.open("History")
    reviewer.click("Compare")
    reviewer.sees("Another")
    reviewer.click("Audit trail")
    reviewer.press("Verify the trail")
    reviewer.sees("records are intact")
    reviewer.sees("Effect on benefit and risk: Sensitivity fell (was empty)")
