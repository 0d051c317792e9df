"""The peers run for real, each in an environment of its own: their licences and pins stay out of ours."""

import json
import subprocess
import tempfile
import venv
from pathlib import Path

import numpy as np

from benchmarks.common import SCRATCH

REQUIREMENTS = {
    "alibi": ["torch==2.13.0", "alibi-detect==0.13.0"],
    "dataeval": ["torch==2.13.0", "dataeval==1.1.4"],
    "spectral": ["spectral-metric==0.6.1"],
}


def python_of(peer):
    folder = SCRATCH / f"peer-{peer}"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", *REQUIREMENTS[peer]], check=True)
        (folder / "ready").touch()
    return folder / "bin" / "python"


def ask(peer, task, **arrays):
    """Run a function of peer_tasks.py in the peer's environment, and return what it returns."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder) / "in.npz", **arrays)
        script = Path(__file__).with_name("peer_tasks.py")
        subprocess.run([python_of(peer), "-P", script, task, folder], check=True)
        return json.loads((Path(folder) / "out.json").read_text())
