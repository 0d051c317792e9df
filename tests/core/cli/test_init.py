import subprocess
import sys

import pytest


@pytest.mark.parametrize("argument", ["--help", "history"])
def test_light_commands_do_not_import_torch(argument):
    script = "import sys; sys.modules['torch'] = None; from shiftwatch.core.cli import main; main()"
    subprocess.run([sys.executable, "-c", script, argument], check=True, capture_output=True)
