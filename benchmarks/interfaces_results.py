"""A hospital's work, on results alone and from a PACS, through each interface. benchmarks.interfaces publishes it."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path

from benchmarks.pacs import PULL, studies
from benchmarks.timing import dashboard, report, seconds_after_click, seconds_of_command, timed
from shiftwatch import core
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.workspace import Workspace
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.terms import Terms
from tests.builders import shiftwatch
from tests.core.surveillance.builders import DEVICE, month_of
from tests.pacs import orthanc

CASES_AN_IMAGE = 10
CLAIMED = {"sensitivity": 0.8}
ADD, TEST, BATCH, LABELS, AUDIT, FETCH = (
    "Add a table of results",
    "Shift test on results",
    "A batch of results, with every monitor",
    "Late labels, and the look that follows",
    "Draw an audit of 100",
    "Pull from a PACS",
)


@contextmanager
def hospital(top, reference, deployment):
    """Its tables, and a PACS with as many studies as the deployment set has images."""
    month_of(0, CASES_AN_IMAGE * reference).to_csv(top / "reference.csv", index=False)
    month = month_of(1, CASES_AN_IMAGE * deployment)
    month.drop(columns="label").to_csv(top / "month.csv", index=False)
    month[["case", "label"]].to_csv(top / "labels.csv", index=False)
    with orthanc(top / "orthanc") as server:
        server.store(studies(deployment))
        os.environ.update(server.environment)
        yield


def add_the_rest(top):
    shiftwatch("add", top / "month.csv")
    workspace = Workspace.open()
    save_plan(
        workspace,
        "Plan",
        Terms(DEVICE, Sets(workspace).find("reference").id, claimed=CLAIMED, incident_rate=1),
    )


def by_dashboard(top):
    with dashboard(top, "/data") as reviewer:
        reviewer.click("Folder on the server")
        reviewer.type("Path of a folder", top / "reference.csv")
        found = {ADD: seconds_after_click(reviewer, "Add set", "Cases used")}
        add_the_rest(top)
        reviewer.open("Shift test")
        found[TEST] = seconds_after_click(reviewer, "Run", "Download PDF")
        reviewer.open("Audit")
        found[AUDIT] = seconds_after_click(reviewer, "Propose a size", "Cases to grade")
        reviewer.page.get_by_role("spinbutton", name="Cases to grade").fill("100")
        reviewer.page.keyboard.press("Enter")
        found[AUDIT] += seconds_after_click(reviewer, "Draw 100 cases", "Round 1 has")
        reviewer.open("Device")
        reviewer.press("Add to the plan")
        found[BATCH] = seconds_after_click(reviewer, "Count 1 batch", "So far 1 batch")
        reviewer.reload()  # So that the last look's message goes.
        reviewer.click("Labels")
        reviewer.upload(top / "labels.csv")
        found[LABELS] = seconds_after_click(reviewer, "Add the labels", "Recorded 1 look")
        reviewer.open("Data")
        reviewer.click("Add a set")
        reviewer.click("The PACS")
        reviewer.pick_day("First study date", "2025-01-01")
        reviewer.pick_day("Last study date", "2025-12-31")
        reviewer.type("Name", "Pulled")
        return found | {FETCH: seconds_after_click(reviewer, "Fetch and add", "is ready")}


def by_command(top):
    found = {ADD: seconds_of_command("add", top / "reference.csv")}
    add_the_rest(top)
    commands = {
        TEST: ["test", "reference", "month"],
        AUDIT: ["audit", "month", "reference", "--size=100"],
        BATCH: ["monitor", "Plan", "month"],
        LABELS: ["labels", "Plan", top / "labels.csv"],
        FETCH: [*PULL, "--into=Pulled"],
    }
    return found | {title: seconds_of_command(*words) for title, words in commands.items()}


def by_python(top):
    reference, adding = timed(lambda: core.open_results(top / "reference.csv"))
    month = core.open_results(top / "month.csv")
    calls = {
        TEST: lambda: core.shift_test(reference, month),
        AUDIT: lambda: core.draw_audit(month, reference, 100),
        BATCH: lambda: core.watch_device(reference, [month], claimed=CLAIMED),
        LABELS: lambda: core.watch_device(
            reference, [core.open_results(top / "month.csv", top / "labels.csv")], claimed=CLAIMED
        ),
    }
    return {ADD: adding} | {title: timed(call)[1] for title, call in calls.items()}


if __name__ == "__main__":
    interface, top = sys.argv[1], Path(sys.argv[2])
    os.environ["SHIFTWATCH_HOME"] = str(top / f"{interface} on results")
    report({"Dashboard": by_dashboard, "Command line": by_command, "Python": by_python}[interface](top))
