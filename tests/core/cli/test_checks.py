import os
import stat

from tests.builders import folder_of, pdf_text, shiftwatch


def test_the_quality_shift_is_reported_stored_and_printed(quality_shift, warm, tmp_path):
    arguments = ("test", *quality_shift, "--patient", "patient", "--json")
    found = shiftwatch(*arguments, "--pdf", tmp_path / "a.pdf", "--fail-on-shift", status=3)
    assert found["shifted"] is True and found["pvalue"] <= 0.005
    assert "Shift detected" in pdf_text(tmp_path / "a.pdf")
    assert found["run"] in [run["run"] for run in shiftwatch("history", "--json")]
    shiftwatch("report", found["run"], "--pdf", tmp_path / "b.pdf")
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()


def test_another_process_workspace_and_row_order_give_the_same_numbers(tmp_path, workspace):
    sets = folder_of(tmp_path / "a", 12, each=2), folder_of(tmp_path / "b", 9, seed=1)
    first = shiftwatch("test", *sets, "--json")
    assert stat.S_IMODE(workspace.stat().st_mode) == 0o700
    header, *rows = (sets[0] / "table.csv").read_text().splitlines()
    (sets[0] / "table.csv").write_text("\n".join([header, *rows[::-1]]))
    second = shiftwatch(
        "test", *sets, "--json", env=os.environ | {"SHIFTWATCH_HOME": str(tmp_path / "other")}
    )
    for name in ("pvalue", "statistic", "effect_size", "null_distribution"):
        assert first[name] == second[name]
