"""What goes wrong in daily use, in real Chromium."""

import shutil

from playwright.sync_api import expect

from tests.builders import folder_of, shiftwatch


def test_a_job_is_cancelled_survives_a_reload_and_shows_as_interrupted(server, visit):
    reviewer = visit(server.start().url)
    reviewer.press("Load the example study")
    reviewer.page.get_by_role("button", name="Cancel").click()
    reviewer.sees("was cancelled")
    reviewer.press("Load the example study")
    reviewer.sees("Painting")
    reviewer.page.reload()
    reviewer.sees("Painting")
    server.kill()
    visit(server.start().url).sees("Interrupted: Loading the example study")


def test_each_tab_sees_the_result_for_its_own_sets_and_a_lost_folder_is_named(server, visit, tmp_path):
    first = visit(server.start().url + "/image_sets")
    for seed, (name, level) in enumerate((("usual", 128), ("dark", 60), ("lost", 128))):
        if seed == 2:
            first.click("Add a set")
        first.add_folder(folder_of(tmp_path / name, 12, level=level, seed=seed))
        first.sees(f"'{name}' is ready")
    shutil.rmtree(tmp_path / "lost")
    first.open("Shift test")
    second = visit(first.page.url)
    second.choose("Deployment set", "dark")
    first.press("Run")
    second.press("Run")
    second.sees("dark against usual")
    expect(first.page.get_by_text("is no longer in").first).to_be_visible()
    expect(first.page.get_by_text("against usual")).to_have_count(0)
    second.page.reload()
    second.sees("Shift detected")
    shiftwatch("delete", "dark")
    second.press("Run")
    second.sees("has been deleted")
    expect(second.page.get_by_text("Testing")).to_have_count(0)
    assert len(shiftwatch("history", "--json")) == 1


def test_changed_files_withdraw_a_result_and_a_damaged_set_blocks_no_other(
    server, visit, tmp_path, workspace
):
    for seed, name in enumerate(("usual", "spoiled", "field")):
        listed = shiftwatch("add", folder_of(tmp_path / name, 12, seed=seed), "--json")
    shiftwatch("test", "usual", "field")
    (workspace / "sets" / listed[1]["id"] / "description.json").write_bytes(b"")
    reviewer = visit(server.start().url + "/shift_test")
    reviewer.sees("description.json is missing or unreadable")
    reviewer.sees("field against usual")
    folder_of(tmp_path / "field", 12, level=60, seed=2)
    reviewer.page.reload()
    reviewer.sees("The files of 'field' have changed")
    expect(reviewer.page.get_by_text("field against usual")).to_have_count(0)
    reviewer.press("Delete it")
    reviewer.press("Delete the image set")
    expect(reviewer.page.get_by_text("description.json")).to_have_count(0)
    (workspace / "history.duckdb").write_bytes(b"")
    reviewer.page.reload()
    reviewer.sees("shiftwatch restore")
