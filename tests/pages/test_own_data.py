"""A reviewer's work, in real Chromium."""

import shutil

import openpyxl
from playwright.sync_api import expect

from tests.builders import folder_of, noise, pdf_text, save, shiftwatch
from tests.core.networks.test_models import write_onnx

HOSTILE = "![x](http://example.invalid/a.png) <b>眼底</b> :red[a] \"'"


def add_from_server(reviewer, path):
    reviewer.click("Folder on the server")
    reviewer.type("Path of a folder", path)
    reviewer.press("Add set")


def test_two_sets_in_a_verdict_a_restart_and_a_pdf_out(quality_shift, warm, server, visit, tmp_path):
    reviewer = visit(server.start().url + "/image_sets")
    add_from_server(reviewer, quality_shift[0])
    reviewer.sees("Images used")
    reviewer.click("Upload files")
    reviewer.upload(shutil.make_archive(tmp_path / "March", "zip", quality_shift[1]))
    reviewer.press("Add set")
    expect(reviewer.page.get_by_role("combobox", name="Image set")).to_have_value("March")
    reviewer.open("Shift test")
    reviewer.choose("Reference set", "validation")
    reviewer.choose("Deployment set", "March")
    reviewer.page.get_by_role("button", name="Run").dblclick()
    reviewer.sees("Shift detected")
    reviewer.sees("Images with quality 'poor'")
    pdf = reviewer.download("Download PDF")
    assert "March against validation" in pdf_text(pdf)
    [run] = shiftwatch("history", "--text", "March", "--json")

    server.kill()
    reviewer = visit(f"{server.start().url}/history?run={run['run']}")
    reviewer.sees("Shift detected")
    expect(reviewer.page.get_by_test_id("stSidebarNav").get_by_text("Shift test")).to_be_visible()
    assert reviewer.download("Download PDF") == pdf


def test_an_untidy_upload_is_questioned_mapped_filtered_and_deleted(server, visit, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Export"])
    book.active.append(["File Name", "Stage", "Study Date", "Site"])
    for number in range(12):
        save(tmp_path / "export" / "images" / f"p{number // 2}_{number}.png", noise(number))
        book.active.append(
            [
                f"p{number // 2}_{number}",
                number % 2,
                f"0{number % 3 + 1}/04/2025",
                ("NA", HOSTILE)[number % 2],
            ]
        )
    book.save(tmp_path / "export" / "sheet.xlsx")
    (tmp_path / "export" / "images" / "broken.png").write_text("x")
    reviewer = visit(server.start().url + "/image_sets")
    reviewer.click("Upload a folder")
    reviewer.upload(tmp_path / "export")
    reviewer.type("Name", HOSTILE)
    reviewer.press("Add set")
    reviewer.sees("start with the day or with the month")
    reviewer.click("Day first: 03/04 is 3 April")
    reviewer.click("From the file name or folder")
    reviewer.sees("12 images of 6 patients")
    reviewer.choose("Stage", "True label")
    reviewer.press("Save")
    reviewer.click("Files and notices")
    reviewer.sees("images/broken.png")
    assert '"p0","0","2025-04-01"' in reviewer.download("Download the table").decode().replace(",0,", ',"0",')
    reviewer.click("Make a subset")
    reviewer.choose("Filter by", "Site")
    reviewer.page.keyboard.press("Escape")
    reviewer.choose("Site", "NA")
    reviewer.page.keyboard.press("Escape")
    reviewer.press("Make subset")
    reviewer.open("Shift test")
    reviewer.press("Run")
    reviewer.sees("Too few patients to tell")
    reviewer.sees("<b>眼底</b>")
    reviewer.open("Image sets")
    reviewer.choose("Image set", HOSTILE)
    reviewer.click("Rename or delete")
    reviewer.click("I want to delete this set")
    reviewer.press("Delete set")
    reviewer.sees("Add the images that the model was validated on")
    reviewer.open("History")
    reviewer.sees("Too few patients to tell")


def test_a_job_is_cancelled_survives_a_closed_tab_and_shows_as_interrupted(server, visit):
    reviewer = visit(server.start().url)
    reviewer.press("Load the example study")
    reviewer.page.get_by_role("button", name="Cancel").click()
    reviewer.sees("was cancelled")
    reviewer.press("Load the example study")
    reviewer.sees("Painting")
    reviewer.page.close()
    visit(server.url).sees("Painting")
    server.kill()
    visit(server.start().url).sees("Interrupted: Loading the example study")


def test_the_example_study_from_its_first_month_to_the_report(example, server, visit):
    reviewer = visit(server.start().url)
    reviewer.sees("Waiting for the first batch")
    reviewer.open("Surveillance")
    reviewer.choose("Images from the field", "first quarter")
    reviewer.press("Add to the plan")
    reviewer.sees("New batches: 3")
    reviewer.sees("No shift detected")
    reviewer.choose("Images from the field", "field year")
    reviewer.press("Add to the plan")
    reviewer.sees("New batches: 9")
    reviewer.open("Overview")
    reviewer.sees("the shift most likely started in 2025-08")
    reviewer.page.get_by_role("link", name="Alarm in").click()
    reviewer.sees("What changed")
    colleague = visit(reviewer.page.url)
    colleague.type("Owner", "Quality team")
    colleague.press("Save and close")
    colleague.sees("To close the finding, fill in")
    colleague.page.get_by_role("button", name="Save", exact=True).click()
    colleague.sees("Saved.")
    for label, text in (
        ("Root cause", "A new camera at North"),
        ("Effect on", "Sensitivity fell"),
        ("Action", "Revalidate"),
    ):
        reviewer.type(label, text)
    reviewer.press("Save and close")
    reviewer.sees("someone else set the owner to 'Quality team'")
    reviewer.press("Save and close")
    reviewer.sees("This finding is closed")
    reviewer.open("Surveillance")
    reviewer.click("Periodic report")
    reviewer.press("Issue the report")
    text = pdf_text(reviewer.download("Download report"))
    assert all(
        words in text
        for words in ("5 of 12 batches raised an alarm", "A new camera at North", "Quality team")
    )
    reviewer.open("History")
    reviewer.click("Compare")
    reviewer.sees("Another")
    reviewer.click("Audit trail")
    reviewer.press("Verify the trail")
    reviewer.sees("records are intact")
    reviewer.sees("Owner: Quality team (was empty)")


def test_every_check_has_something_to_show_with_the_example(example, server, visit):
    reviewer = visit(server.start().url + "/subgroups")
    reviewer.press("Run")
    reviewer.sees("Performance by subgroup")
    reviewer.open("Triage")
    reviewer.press("Run")
    reviewer.sees("3 to discard")
    reviewer.click("Graded by a person")
    reviewer.sees("Decided by")
    reviewer.press("The classifier's view")
    reviewer.sees("What the Dirichlet classifier believes")
    reviewer.page.keyboard.press("Escape")
    reviewer.open("Model")
    reviewer.click("Train a stand-in")
    reviewer.press("Train")
    reviewer.sees("The model agrees with the label")
    reviewer.open("Attention")
    reviewer.press("Run")
    reviewer.sees("It is not the monitored device")
    reviewer.open("Robustness")
    reviewer.click("Class overlap")
    reviewer.press("Run")
    reviewer.sees("Similarity of classes")
    reviewer.open("Planner")
    reviewer.click("Settings")
    reviewer.page.get_by_label("Simulated tests for each point").fill("20")
    reviewer.page.keyboard.press("Enter")
    reviewer.press("Run")
    reviewer.sees("four times in five")


def test_a_plan_and_a_model_are_added_by_their_forms(server, visit, tmp_path):
    for name in "ab":
        shiftwatch("add", folder_of(tmp_path / name, 14, seed=ord(name), label=["no", "yes"] * 7))
    reviewer = visit(server.start().url + "/model")
    reviewer.upload(write_onnx(tmp_path / "red.onnx"))
    reviewer.type("Class names", "no, yes")
    reviewer.page.get_by_label("Input size in pixels").fill("32")
    reviewer.choose("Normalisation", "From 0 to 255")
    reviewer.press("Add model")
    reviewer.sees("Check the normalisation")
    reviewer.open("Attention")
    reviewer.sees("which ONNX Runtime does not give")
    reviewer.open("Surveillance")
    for label in (
        "Name of the plan",
        "Intended purpose",
        "Manufacturer",
        "Device name",
        "Model version",
        "Identifier",
    ):
        reviewer.type(label, HOSTILE)
    reviewer.press("Fix the plan")
    reviewer.sees("Waiting for the first batch")
    reviewer.click("Terms and versions")
    reviewer.click("Make a new version")
    reviewer.type("Reason for the new version", "A shorter horizon")
    reviewer.press("Fix the new version")
    reviewer.sees("Version 2")
