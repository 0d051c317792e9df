"""Shiftwatch outside its checkout. Dependencies are borrowed from this environment, to spare gigabytes."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from tests.builders import folder_of, pdf_text

ROOT = Path(__file__).parents[2]


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_the_dashboard_and_writes_a_pdf(source, server, visit, tmp_path):
    copy, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(
        ROOT, copy, ignore=shutil.ignore_patterns(".venv", ".git", "*_cache", "*.egg-info", "build")
    )
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, copy)
    else:
        for step in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "Test"],
        ):
            run("git", *step, cwd=copy)
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    target = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+file://{copy}"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        environment / "bin" / "python",
        "install",
        "--no-deps",
        target,
    )
    shutil.rmtree(copy)
    packages = next(environment.glob("lib/*/site-packages"))
    assert not {"core", "pages", "data", "tests"} & {entry.name for entry in packages.iterdir()}
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])

    command = environment / "bin" / "shiftwatch"
    run(
        command,
        "test",
        folder_of(tmp_path / "a", 8),
        folder_of(tmp_path / "b", 8, level=220, seed=1),
        "--pdf",
        "a.pdf",
        cwd=tmp_path,
    )
    assert "Shift detected" in pdf_text(tmp_path / "a.pdf")
    reviewer = visit(server.start(command=command).url + "/history")
    reviewer.sees("b against a")
    assert not reviewer.page.get_by_text("Deploy", exact=True).count()
