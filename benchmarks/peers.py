"""The peers run for real, each in an environment of its own: their licences and pins stay out of ours."""

import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.common import SCRATCH

# Several peers have no release for a later Python.
PYTHON = os.environ.get("SHIFTWATCH_PEER_PYTHON", "python3.12")
REQUIREMENTS = {
    "nannyml": ["nannyml==0.13.1", "statsmodels"],
    "ppi": ["ppi-python==0.2.3", "scikit-learn"],
    "alibi": ["torch==2.13.0", "alibi-detect==0.13.0"],
    "dataeval": ["torch==2.13.0", "dataeval==1.1.4"],
    "spectral": ["spectral-metric==0.6.1"],
}


def python_of(peer):
    folder = SCRATCH / f"peer-{peer}"
    if not (folder / "ready").exists():
        subprocess.run([PYTHON, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *REQUIREMENTS[peer]], check=True)
        (folder / "ready").touch()
    return folder / "bin" / "python"


@cache
def _process_of(peer):
    """It stays up between questions, and ends when its input closes with this process."""
    command = [python_of(peer), "-P", Path(__file__).with_name("peer_tasks.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(peer, task, **arrays):
    """Run a function of peer_tasks.py in the peer's environment, and return what it returns."""
    process = _process_of(peer)
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, **arrays)
        print(json.dumps([task, file.name]), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())
