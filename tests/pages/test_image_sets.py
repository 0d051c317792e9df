import shutil

import openpyxl
from playwright.sync_api import expect

from tests.builders import HOSTILE, noise, pdf_text, save, shiftwatch


def test_two_sets_in_a_verdict_a_restart_and_a_pdf_out(quality_shift, warm, server, visit, tmp_path):
    reviewer = visit(server.start().url + "/image_sets")
    reviewer.add_folder(quality_shift[0])
    reviewer.sees("'validation' is ready: 800 images of 200 patients")
    reviewer.click("Upload files")
    reviewer.upload(shutil.make_archive(tmp_path / "March", "zip", quality_shift[1]))
    reviewer.press("Add set")
    expect(reviewer.page.get_by_role("combobox", name="Image set")).to_have_value("March")
    reviewer.click("Test for a shift")
    reviewer.sees("Press Run to learn")
    reviewer.page.get_by_role("button", name="Run").dblclick()
    reviewer.sees("Shift detected")
    reviewer.sees("Images with quality 'poor'")
    pdf = reviewer.download("Download PDF")
    assert "March against validation" in pdf_text(pdf)
    [run] = shiftwatch("history", "--text", "March", "--json")

    server.kill()
    reviewer = visit(f"{server.start().url}/run?id={run['run']}")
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
    reviewer.sees("is ready: 6 images")
    reviewer.open("Shift test")
    reviewer.sees("is also in")
    reviewer.choose("Reference set", ", NA")
    reviewer.choose("Deployment set", HOSTILE)
    reviewer.press("Run")
    reviewer.sees("Recorded site")  # The subset has one site, and the other images have the other.
    reviewer.sees("<b>眼底</b>")
    reviewer.open("Image sets")
    reviewer.choose("Image set", HOSTILE)
    reviewer.click("Rename or delete")
    reviewer.click("I want to delete this set")
    reviewer.press("Delete set")
    reviewer.sees("Add the images or the results that the model was validated on")
    reviewer.open("History")
    reviewer.sees("Shift detected")
