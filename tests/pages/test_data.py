import shutil

import openpyxl
from playwright.sync_api import expect

from tests.builders import HOSTILE, noise, pdf_text, save, shiftwatch
from tests.core.surveillance.builders import month_of, stored


def test_two_sets_in_a_verdict_a_restart_and_a_pdf_out(quality_shift, warm, server, visit, tmp_path):
    reviewer = visit(server.start().url + "/data")
    reviewer.add_folder(quality_shift[0])
    reviewer.sees("'validation' is ready: 800 images of 200 patients")
    reviewer.click("Upload files")
    reviewer.upload(shutil.make_archive(tmp_path / "March", "zip", quality_shift[1]))
    reviewer.press("Add set")
    expect(reviewer.page.get_by_role("combobox", name="Set", exact=True)).to_have_value("March")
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
    reviewer = visit(server.start().url + "/data")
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
    reviewer.open("Data")
    reviewer.choose("Set", HOSTILE)
    reviewer.click("Rename or delete")
    reviewer.click("I want to delete this set")
    reviewer.press("Delete set")
    reviewer.sees("Add the images or the results that the model was validated on")
    reviewer.open("History")
    reviewer.sees("Shift detected")


def test_a_set_is_split_renamed_and_corrected_and_a_refused_upload_stays(server, visit, tmp_path):
    table = month_of(1).assign(household=lambda table: table.index // 3)
    table.to_csv(results := tmp_path / "Year.csv", index=False)
    (broken := tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04 not a workbook")
    reviewer = visit(server.start().url + "/data")
    reviewer.upload(save(tmp_path / "one.png", noise(0)))
    reviewer.upload(broken, 1)
    reviewer.press("Add set")
    reviewer.sees("did not finish")
    expect(reviewer.page.get_by_test_id("stFileUploader")).to_contain_text(["one.png", "broken.xlsx"])
    reviewer.press("Dismiss")
    reviewer.click("Results without images")
    reviewer.upload(results)
    reviewer.press("Add set")
    reviewer.sees("'Year' is ready")
    reviewer.click("Make a subset")
    reviewer.press("Split at random")
    reviewer.sees("'Year, random part B' is ready: 150 cases")
    other = visit(f"{server.url}/shift_test")
    other.shows("Reference set", "Year, random part A")
    other.press("Run")
    other.sees("Download PDF")

    reviewer.click("Rename or delete")
    reviewer.type("New name", "Field")
    reviewer.press("Rename")
    reviewer.click("Add labels")
    reviewer.settle()
    reviewer.reload()
    reviewer.shows("Set", "Field")
    reviewer.sees("A table of labels")
    other.click("Settings")
    other.choose("False-alarm rate", "1%")
    other.shows("Deployment set", "Field")
    for tab in (reviewer, other):
        expect(tab.page.get_by_text("has been deleted")).to_have_count(0)

    reviewer.choose("Set", "Year")
    reviewer.click("Patients and columns")
    reviewer.choose("household", "Patient")
    reviewer.sees("of 100 patients")
    reviewer.sees("Another column takes the place of 'patient'")
    reviewer.sees("2 subsets will follow")
    reviewer.press("Save")
    reviewer.open("Shift test")
    reviewer.sees("have changed since the last result")
    expect(reviewer.page.get_by_text("Download PDF")).to_have_count(0)


def test_the_example_gives_way_to_own_sets_and_is_removed(example, opened, server, visit, tmp_path):
    for month, name in enumerate(("Ours", "January")):
        stored(opened, tmp_path, month_of(month), name)
    reviewer = visit(server.start().url)
    reviewer.sees("1. Add your data")
    reviewer.open("Subgroups")
    reviewer.shows("Reference set", "Ours")
    reviewer.click("Settings")
    (point := reviewer.page.get_by_role("spinbutton", name="Operating point")).fill("0.125")
    point.blur()
    reviewer.open("Planner")
    reviewer.choose("Reference set", "Synthetic validation")
    reviewer.choose("Attribute", "Site")
    reviewer.open("Overview")
    reviewer.open("Planner")
    reviewer.shows("Attribute", "Site")
    reviewer.open("Overview")
    reviewer.press("Remove the example")
    reviewer.press("Remove it")
    reviewer.sees("Load the example study")
    reviewer.open("Subgroups")
    reviewer.click("Settings")
    expect(point).to_have_value("0.125")
