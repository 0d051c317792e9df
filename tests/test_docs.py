import os
import re
import subprocess
import sys
from pathlib import Path

from shiftwatch.core.cli import app

DOCS = Path(__file__).parents[1] / "docs"
COMMANDS = (DOCS / "commands.md").read_text()


def test_the_examples_run(example, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, interpreter in (("sh", ["bash", "-e"]), ("python", [sys.executable])):
        script = "\n".join(re.findall(rf"```{language}\n(.*?)```", COMMANDS, re.DOTALL))
        done = subprocess.run(
            [*interpreter, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    assert "alarm" in done.stdout and len(list(tmp_path.glob("*.pdf"))) == 3


def test_every_command_is_listed_and_every_link_leads_somewhere():
    assert all(
        f"`{command.callback.__name__.replace('_', '-')}`" in COMMANDS for command in app.registered_commands
    )
    for page in (DOCS.parent / "README.md", *DOCS.glob("*.md")):
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
