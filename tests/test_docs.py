import re
import subprocess
import sys
from pathlib import Path

from shiftwatch.core.cli import app
from tests.builders import shiftwatch

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = (DOCS / "commands.md").read_text()
ONLY_LIST = r"""shiftwatch() { printf '%s\0' "$@"; echo; }"""
"""With this the shell only splits each command into words, so that it can run as a fork."""


def run_examples(language, *interpreter, cwd, before=""):
    script = "\n".join([before, *re.findall(rf"```{language}\n(.*?)```", COMMANDS, re.DOTALL)])
    done = subprocess.run([*interpreter, "-c", script], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_examples_run(example, tmp_path):
    listed = run_examples("sh", "bash", "-e", cwd=tmp_path, before=ONLY_LIST)
    for command in listed.splitlines():
        shiftwatch(*command.split("\0")[:-1], cwd=tmp_path)
    printed = run_examples("python", sys.executable, cwd=tmp_path)
    assert "alarm" in printed and len(list(tmp_path.glob("*.pdf"))) == 3


def test_every_command_is_listed_and_every_link_leads_somewhere():
    assert all(
        f"`{command.callback.__name__.replace('_', '-')}`" in COMMANDS for command in app.registered_commands
    )
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
