import os
import re
import shutil

from playwright.sync_api import expect

from tests.builders import folder_of, shiftwatch
from tests.cluster import Cluster
from tests.core.store.helpers import shift_run
from tests.core.surveillance.builders import month_of, stored


def test_the_command_line_and_the_dashboard_use_a_cluster_with_tls(server, visit, tmp_path):
    sets = [
        folder_of(tmp_path / name, 12, seed=level, level=level) for name, level in (("a", 60), ("b", 190))
    ]
    with Cluster(tmp_path, tls=True) as cluster:
        cluster.add_worker()
        # Without weights of its own, this machine cannot have done the work.
        settings = cluster.settings | {"SHIFTWATCH_WEIGHTS": str(tmp_path / "none")}
        assert shiftwatch("test", *sets, "--json", env=os.environ | settings)["shifted"]
        shiftwatch("add", folder_of(tmp_path / "c", 12, seed=2, level=220))
        reviewer = visit(server.start(**settings).url + "/shift_test")
        reviewer.press("Run")
        reviewer.sees("c against a")
        reviewer.sees("Shift detected")


def test_each_tab_sees_the_result_for_its_own_sets_and_a_lost_folder_is_named(server, visit, tmp_path):
    first = visit(server.start().url + "/data")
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
    expect(second.page.get_by_text("Shift test on")).to_have_count(0)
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


def test_a_download_waits_for_a_slow_browser_while_others_work(opened, server, visit, tmp_path):
    run = shift_run(opened, *(stored(opened, tmp_path, month_of(month)) for month in (0, 1)))
    reviewer = visit(f"{server.start().url}/run?id={run.id}")
    with reviewer.page.expect_download() as started:
        reviewer.press("Download PDF")
    reviewer.settle()
    assert reviewer.redraws.last.rerun_script.fragment_id  # A whole redraw could discard the server's answer.
    colleague = visit(server.url)
    for screen in ("History", "Findings"):
        colleague.open(screen)
    assert reviewer.page.request.get(started.value.url).body().startswith(b"%PDF")


def test_a_download_that_fails_gives_its_reason(opened, server, visit, tmp_path):
    run = shift_run(opened, *(stored(opened, tmp_path, month_of(month)) for month in (0, 1)))
    reviewer = visit(f"{server.start().url}/run?id={run.id}")
    reviewer.sees("Download PDF")
    reviewer.settle()
    (history := opened.home / "history.duckdb").write_bytes(history.read_bytes()[:100])
    reviewer.press("Download PDF")
    reviewer.sees(re.compile("The download failed.*damaged"))
    assert "Its screen gave the reason" in server.log() and "history.duckdb" not in server.log()
    (tmp_path / "server.log").write_text(
        ""
    )  # Streamlit logs a traceback here, which no other test may leave.
