"""What the timing benchmarks share: a fresh process for each measurement, and sets of any size."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.common import DATA


def timed(work, *arguments, **options):
    """What `work` returns, and the seconds that it took."""
    start = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - start


def in_fresh_process(module, *arguments):
    """What `module` prints as JSON when run with these arguments."""
    done = subprocess.run(
        [sys.executable, "-m", module, *map(str, arguments)], check=True, stdout=subprocess.PIPE
    )
    return json.loads(done.stdout)


def report(values):
    """With the peak of this process's memory. getrusage would count the parent's too."""
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    print(json.dumps(values | {"gigabytes": int(peak[1]) * 1024 / 1e9}))


def fundus_photographs(side):
    files = sorted((DATA / "deepdrid" / "images").iterdir())[::8]
    return [Image.open(file).resize((side + 16,) * 2) for file in files]


def write_variations(folder, sources, count, seed, quality=75):
    """Synthetic variations, 16 pixels smaller than their sources, with a table of two images a patient."""
    rng, rows = np.random.default_rng(seed), ["File Name;Patient ID;Site;Label;Score"]
    for number in range(count):
        (place := folder / f"{number // 1000:03}").mkdir(parents=True, exist_ok=True)
        (left, top), chosen = rng.integers(16, size=2).tolist(), rng.integers(len(sources))
        source = sources[chosen]
        picture = source.crop((left, top, left + source.width - 16, top + source.height - 16))
        picture.paste(tuple(rng.integers(256, size=3).tolist()), (0, 0, 8, 8))
        picture.save(place / f"{number:06}.jpg", quality=quality, comment=f"{seed} {number}")
        score = 0.4 * (chosen % 2) + 0.6 * rng.random()
        rows.append(f"{number:06}.jpg;{seed}-{number // 2};{'SNNNN'[chosen % 5]};{chosen % 2};{score:.3f}")
    (folder / "table.csv").write_text("\n".join(rows))
    return folder


@contextmanager
def dashboard(folder, path):
    """A reviewer in Chromium, before a server of its own."""
    from playwright.sync_api import expect, sync_playwright

    from tests.builders import COMMAND
    from tests.pages.conftest import Reviewer, Server, launch

    # A thorough test on thousands of images outlasts the tests' patience.
    expect.set_options(timeout=1_800_000)
    server = Server(folder).start(command=COMMAND)
    try:
        with sync_playwright() as playwright:
            page = launch(playwright).new_page(viewport={"width": 1366, "height": 768})
            reviewer = Reviewer(page)  # First, so that it sees the page connect.
            page.goto(server.url + path)
            yield reviewer
    finally:
        server.kill()


def seconds_after_click(reviewer, button, *texts):
    """Once the screen is at rest, and until it has shown each of these."""

    def work():
        reviewer.page.get_by_role("button", name=button).last.click()
        for text in texts:
            reviewer.sees(text)

    reviewer.settle()
    return timed(work)[1]


def seconds_of_command(*words):
    """In a new interpreter, so with its imports."""
    from tests.builders import shiftwatch

    return timed(shiftwatch, *words, env=os.environ)[1]
