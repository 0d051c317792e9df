import os
import stat
import subprocess
import sys

import pytest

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


def test_inspect_and_the_set_commands(tmp_path):
    folder = folder_of(tmp_path / "a", 4, site=["Zürich", "Bern"] * 2)
    (folder / "bad.png").write_text("[red]x")
    found = shiftwatch("inspect", folder, "--json")
    assert (found["images"], found["patients"], found["skipped"][0]["file"]) == (4, 4, "bad.png")
    assert "bad.png" in shiftwatch("inspect", folder).stdout
    shiftwatch("add", folder)
    shiftwatch("subset", "a", "眼", "--where", "site=Zürich", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert [(s["name"], s["images"]) for s in shiftwatch("rename", "a", "all", "--json")] == [
        ("all", 4),
        ("眼", 2),
    ]
    assert shiftwatch("delete", "all", "--json") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("test", "nowhere", "nowhere"), "nowhere does not exist"),
        (("test", "a", "b", "--method", "x"), "must be one of"),
        (("test", "a", "b", "--pdf", "no/such/a.pdf"), "no folder no/such"),
        (("report", "x"), "no run 'x'"),
    ],
)
def test_bad_input_exits_with_2(arguments, message, tmp_path):
    done = shiftwatch(*arguments, status=2, cwd=tmp_path)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize("argument", ["--help", "history"])
def test_light_commands_do_not_import_torch(argument):
    script = "import sys; sys.modules['torch'] = None; from shiftwatch.core.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, argument], check=True, capture_output=True)
