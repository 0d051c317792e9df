import subprocess
import sys

import pytest


@pytest.mark.parametrize("argument", ["--help", "history"])
def test_light_commands_do_not_import_torch(argument):
    script = "import sys; sys.modules['torch'] = None; from shiftwatch.core.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, argument], check=True, capture_output=True)


def test_help_waits_for_no_library_of_tables():
    script = "import sys; sys.modules['pandas'] = None; from shiftwatch.core.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, "--help"], check=True, capture_output=True)
