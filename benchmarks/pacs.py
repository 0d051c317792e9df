"""Studies a second and peak memory, from a real Orthanc on loopback and from the same export in a folder."""

import copy
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.common import DATA, publish
from benchmarks.timing import in_fresh_process, report, timed

SIZES = (1000, 10_000)
PULL = ["pull", "--since=2025-01-01", "--until=2025-12-31"]
WORKS = {
    "Pull with all images": [*PULL, "--into=All"],
    "The same again, with nothing new": [*PULL, "--into=All"],
    "Pull with a tenth of the images": [*PULL, "--into=Tenth", "--sample=0.1"],
    "Add the export from a folder": ["add", "export"],
}


def studies(size):
    """Synthetic variations of real chest X-rays, each with a capture and a TID 1500 report on one condition."""
    from tests import studies

    files, rng = sorted((DATA / "nih-chest" / "images").iterdir()), np.random.default_rng(0)
    template = studies.report(studies.image(0), {"Effusion": 0.7})
    for number, day in enumerate(pd.date_range("2025-01-01", "2025-12-31", periods=size)):
        pixels = np.array(Image.open(files[number % len(files)]).convert("L"))
        pixels[0, :8] = rng.integers(256, size=8)
        own, answer = studies.image(number, pixels, StudyDate=f"{day:%Y%m%d}"), copy.deepcopy(template)
        answer.update(studies.other(number, template.SOPClassUID, "report", own))
        answer.CurrentRequestedProcedureEvidenceSequence = []
        yield from (own, studies.capture(own), answer)


def measure(title, top):
    from shiftwatch.core.cli import app
    from tests.studies import ITEM_OPTIONS

    os.chdir(top)
    os.environ["SHIFTWATCH_HOME"] = str(top / ("folder" if "export" in WORKS[title] else "pulled"))
    printed, sys.stdout = sys.stdout, sys.stderr
    start = time.process_time()
    seconds = timed(app, [*WORKS[title], *ITEM_OPTIONS], standalone_mode=False)[1]
    sys.stdout = printed
    return {"seconds": seconds, "own": time.process_time() - start}


def main():
    from tests.pacs import orthanc
    from tests.studies import export

    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as top, orthanc(Path(top, "orthanc")) as server:
            server.store(path.read_bytes() for path in export(Path(top, "export"), studies(size)).glob("*/*"))
            os.environ.update(server.environment)
            for title in WORKS:
                found = in_fresh_process("benchmarks.pacs", title, top)
                rows.append(
                    {
                        "Work": title,
                        "Studies": f"{size:,}",
                        "Seconds": f"{found['seconds']:.1f}",
                        "Studies a second": f"{size / found['seconds']:,.0f}",
                        "Own CPU milliseconds a study": f"{1000 * found['own'] / size:.1f}",
                        "Peak GB": f"{found['gigabytes']:.2f}",
                    }
                )
    publish("pacs", sorted(rows, key=lambda row: list(WORKS).index(row["Work"])))


if __name__ == "__main__":
    report(measure(sys.argv[1], Path(sys.argv[2]))) if sys.argv[1:] else main()
