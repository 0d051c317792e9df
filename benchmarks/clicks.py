"""How long a screen takes to open: with the example study, and with 20,000 more images and 1,000 runs."""

import os
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.common import publish
from benchmarks.timing import dashboard, fundus_photographs, write_variations
from shiftwatch.core.files import new_id
from shiftwatch.core.store.runs import RunRecorded, insert_run, list_runs, load_run
from shiftwatch.core.store.workspace import Workspace
from tests.builders import shiftwatch

IMAGES, RUNS, TURNS = 20_000, 1000, 3
SCREENS = (
    *("Data", "Shift test", "Subgroups", "Triage", "Robustness", "Attention", "Planner", "Model"),
    *("Device", "History", "Overview"),
)
# From the click until the server has sent the whole screen.
_CLICK = """link => new Promise(done => {
    const app = document.querySelector('[data-test-script-state]'), start = performance.now();
    new MutationObserver(() => app.dataset.testScriptState == 'notRunning' && done(performance.now() - start))
        .observe(app, {attributeFilter: ['data-test-script-state']});
    link.click();
})"""


def milliseconds(top, reference=None):
    found = {name: [] for name in SCREENS}
    with dashboard(top, "/shift_test") as reviewer:
        if reference:
            reviewer.choose("Reference set", reference)
            reviewer.choose("Deployment set", "Synthetic fourth quarter")
        reviewer.sees("Download PDF")
        for name in SCREENS * (TURNS + 1):
            reviewer.settle()
            time.sleep(0.5)
            link = reviewer.page.get_by_test_id("stSidebarNav").get_by_text(name, exact=True)
            found[name].append(link.evaluate(_CLICK))
    return {name: (times[0], statistics.median(times[1:])) for name, times in found.items()}


def main():
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        os.environ["SHIFTWATCH_HOME"] = str(top / "workspace")
        shiftwatch("example")
        shiftwatch("test", "Synthetic validation set", "Synthetic fourth quarter")
        small = milliseconds(top)
        shiftwatch("add", write_variations(top / "large", fundus_photographs(256), IMAGES, 0))
        shiftwatch("test", "large", "Synthetic fourth quarter")
        workspace = Workspace.open()
        run = load_run(workspace, list_runs(workspace)[0].id)
        with workspace.changing(RunRecorded) as change:
            for _ in range(RUNS - 2):
                insert_run(change, replace(run, id=new_id()))
        large = milliseconds(top, "large")
    rows = [
        {
            "Milliseconds to open (the first time)": name,
            "Example study": f"{small[name][1]:.0f} ({small[name][0]:.0f})",
            f"{IMAGES:,} images, {RUNS:,} runs": f"{large[name][1]:.0f} ({large[name][0]:.0f})",
            "Ratio": f"{large[name][1] / small[name][1]:.1f}",
        }
        for name in SCREENS
    ]
    publish("clicks", rows)


if __name__ == "__main__":
    main()
