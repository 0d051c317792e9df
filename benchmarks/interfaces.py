"""Every feature through the dashboard, the command line and Python, each in a new workspace."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks.common import publish
from benchmarks.interfaces_results import hospital
from benchmarks.timing import (
    dashboard,
    fundus_photographs,
    in_fresh_process,
    report,
    seconds_after_click,
    seconds_of_command,
    timed,
    write_variations,
)
from shiftwatch import core
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.workspace import Workspace
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.terms import Device, Terms
from tests.builders import shiftwatch

SIZES = ((200, 60), (2000, 600))
ADD, FIRST = "Add the reference", "First shift test, which encodes"
THOROUGH = "First thorough test, which encodes"


def make_plan():
    workspace = Workspace.open()
    save_plan(workspace, "Plan", Terms(Device(*"abcde"), Sets(workspace).find("a").id, subgroups=["site"]))


def by_dashboard(top):
    def job(button, *texts):
        return seconds_after_click(reviewer, button, *texts)

    def thorough():
        reviewer.click("Settings")
        reviewer.choose("Effort", "Thorough")
        seconds = job("Run", "Cancel", "Download PDF")
        reviewer.choose("Effort", "Quick")
        return seconds

    def batch():
        reviewer.open("Device")
        reviewer.choose("Month of the cases without a date", "January 2025")
        reviewer.press("Add to the plan")
        return job("Count 1 batch", "So far 1 batch")

    def screen(name, button="Run", outcome="Download PDF", tab=None):
        reviewer.open(name)
        if tab:
            reviewer.click(tab)
        return job(button, outcome)

    with dashboard(top, "/data") as reviewer:
        reviewer.click("Folder on the server")
        reviewer.type("Path of a folder", top / "a")
        found = {ADD: job("Add set", "Images used")}
        shiftwatch("add", top / "b")
        make_plan()
        return found | {
            FIRST: screen("Shift test"),
            "Shift test again": job("Run", "Cancel", "Download PDF"),
            THOROUGH: thorough(),
            **{name: screen(name) for name in ("Subgroups", "Triage", "Attention", "Robustness", "Planner")},
            "Train a stand-in": screen("Model", "Train", "A stand-in, trained on", "Train a stand-in"),
            "A batch under a plan": batch(),
            "Periodic report": screen("Reports", "Issue the", "Download report"),
        }


def by_command(top):
    found = {ADD: seconds_of_command("add", top / "a")}
    shiftwatch("add", top / "b")
    make_plan()
    return found | {
        FIRST: seconds_of_command("test", "a", "b"),
        "Shift test again": seconds_of_command("test", "a", "b"),
        THOROUGH: seconds_of_command("test", "a", "b", "--effort=thorough"),
        "Subgroups": seconds_of_command("subgroups", "a", "b", "--by", "site"),
        "Triage": seconds_of_command("triage", "a", "b"),
        "Attention": seconds_of_command("attention", "a", "b"),
        "Robustness": seconds_of_command("csg", "a"),
        "Planner": seconds_of_command("power", "a", "--subgroup", "site=S", "--share", "0.55"),
        "Train a stand-in": seconds_of_command("stand-in", "a"),
        "A batch under a plan": seconds_of_command("monitor", "Plan", "b", "--period=2025-01"),
        "Periodic report": seconds_of_command("report", "Plan", "--pdf", top / "report.pdf"),
        "`history`": seconds_of_command("history"),
        "`--help`": seconds_of_command("--help"),
    }


def by_python(top):
    reference, adding = timed(lambda: core.open_images(top / "a"))
    deployment = core.open_images(top / "b")
    calls = {
        FIRST: lambda a, b: core.shift_test(a, b),
        "Shift test again": lambda a, b: core.shift_test(a, b),
        THOROUGH: lambda a, b: core.shift_test(a, b, effort="thorough"),
        "Subgroups": lambda a, b: [core.subgroup_performance(each, by="site") for each in (a, b)],
        "Triage": lambda a, b: core.fit_triage(a).route(b),
        "Train a stand-in": lambda a, b: core.train_stand_in(a),
        "A batch under a plan": lambda a, b: core.watch(a, [b]),
    }
    return {ADD: adding} | {title: timed(call, reference, deployment)[1] for title, call in calls.items()}


def measured(interface, top):
    os.environ["SHIFTWATCH_HOME"] = str(Path(top, interface))
    return INTERFACES[interface](Path(top))


INTERFACES = {"Dashboard": by_dashboard, "Command line": by_command, "Python": by_python}


def main():
    sources, columns = fundus_photographs(256), {}
    for sizes in SIZES:
        with tempfile.TemporaryDirectory() as top:
            for seed, count in enumerate(sizes):
                write_variations(Path(top, "ab"[seed]), sources, count, seed)
            with hospital(Path(top), *sizes):
                for interface in INTERFACES:
                    with_images, without = (
                        in_fresh_process(f"{__spec__.name}{part}", interface, top)
                        for part in ("", "_results")
                    )
                    columns[f"{interface}, {sum(sizes):,}"] = with_images | without
    features = [name for name in max(columns.values(), key=len) if name != "gigabytes"]
    rows = [
        {"Seconds, by interface and images": name}
        | {title: f"{found[name]:.1f}" if name in found else "" for title, found in columns.items()}
        for name in features
    ]
    publish("interfaces", rows)


if __name__ == "__main__":
    report(measured(*sys.argv[1:])) if sys.argv[1:] else main()
