import json
import subprocess
import sys

import msgspec
import pytest

from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.attention.result import AttentionOptions
from shiftwatch.core.checks.audit.result import AuditOptions
from shiftwatch.core.checks.catalogue import CHECKS
from shiftwatch.core.checks.robustness.result import RobustnessOptions
from shiftwatch.core.checks.sample_size.result import PlannedShift, SampleSizeOptions
from shiftwatch.core.checks.shift.settings import Settings, ShiftOptions
from shiftwatch.core.checks.subgroups.result import SubgroupOptions
from shiftwatch.core.checks.triage.result import FitSettings, Policy, TriageOptions
from shiftwatch.core.checks.versions.result import VersionOptions
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.job_notes import note_request, noted, readers_of
from shiftwatch.core.store.run import Request
from tests.builders import folder_of, pdf_text

FAULTS = (Corruption("blur", (1.5,)), Corruption("noise", (9,)))
SETTINGS = Settings("c2st", 0.01, 7, 199, network="resnet18", resolution=64, epochs=2, crop=True)
TASK = Task(["Zürich"], 2, 0.3, ["no"], ["N/A"])
OPTIONS = {
    "shift": ShiftOptions(SETTINGS, TASK),
    "subgroups": SubgroupOptions([["sex", "age"], ["site"]], TASK, {"sensitivity": 0.8}),
    "triage": TriageOptions(FitSettings(3, "resnet18", crop=True), Policy(0.1)),
    "robustness": RobustnessOptions("overlap", "encoder", False, 3, True, list(FAULTS), crop=True),
    "attention": AttentionOptions("gradcam++", "yes", {"reference": ["a.png"]}, crop=True),
    "audit": AuditOptions("a1", "Zürich"),
    "versions": VersionOptions(TASK, 0.4, 0.1, [["sex"]], "old", True, 0.01),
    "power": SampleSizeOptions(
        PlannedShift({"site": ["N"]}, FAULTS[0], [0.5], [5]), [SETTINGS], [10], [20], 10
    ),
}

TRIAL = {
    "check.py": """
from dataclasses import dataclass
from shiftwatch.core.checks.contract import Check, Screen
from shiftwatch.core.render.blocks import Banner, Figures, Section
from shiftwatch.core.verdicts import Level

@dataclass(frozen=True)
class CensusOptions:
    fewest: int = 10

@dataclass(frozen=True)
class Census:
    images: int
    enough: bool
    versions: dict[str, str]

CENSUS = Check(
    name="census",
    title="Census",
    folder=__package__,
    options=CensusOptions,
    result=Census,
    run_title=lambda _, names: f"Census of {names[0]}",
    banner=lambda result: Banner(Level.NONE, "Enough") if result.enough else Banner(Level.UNKNOWN, "Too few"),
    sections=lambda result: [Section("Count", [Figures([("Images counted", str(result.images))])])],
    rows=lambda result: [{"images": result.images}],
    screen=Screen("census", "Census", "tag"),
    purpose="whether a set is large enough",
)
""",
    "run.py": """
from .check import Census

def run(inputs, options):
    images = len(inputs.sets["reference"])
    return Census(images, images >= options.fewest, {})
""",
}
ENTRY = """
from shiftwatch.core.checks.catalogue import CHECKS
from census.check import CENSUS
CHECKS[CENSUS.name] = CENSUS
"""


@pytest.mark.parametrize("kind", CHECKS)
def test_a_request_comes_back_from_its_note_as_it_was(opened, kind):
    request = Request(kind, {"reference": "a", "deployment": "b"}, OPTIONS[kind], "model")
    with noted(opened.home, "Title"):
        note_request(opened.home, request)
        [note] = readers_of(opened.home, "a", alive=True)
    back = note.request
    assert (
        Request(back.kind, back.sets, msgspec.convert(back.options, CHECKS[kind].options), back.model)
        == request
    )
    assert list(back.sets) == ["reference", "deployment"]


def test_a_new_check_takes_one_folder_and_one_entry(opened, tmp_path):
    (tmp_path / "census").mkdir()
    for name, source in TRIAL.items():
        (tmp_path / "census" / name).write_text(source)
    stored = add_path(opened, folder_of(tmp_path / "a", 7), Reading())

    def with_the_entry(script, *arguments):
        """In a new process, where all else loads after the entry was made."""
        command = [sys.executable, "-c", ENTRY + script, *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE, text=True).stdout

    screens = with_the_entry(f"""
from shiftwatch.core.checks.runner import Request, Workspace, run_check
from shiftwatch.pages.parts.screens import SCREENS
run_check(Workspace.open(), Request("census", {{"reference": "{stored.id}"}}, {{"fewest": 5}}))
print(*SCREENS)
""")
    assert "census" in screens.split()
    command_line = "from shiftwatch.core.cli import main; main()"
    [run] = json.loads(with_the_entry(command_line, "history", "--kind", "census", "--json"))
    assert (run["title"], run["level"], run["headline"]) == ("Census of a", "none", "Enough")
    assert any(entry.subject == run["run"] for entry in opened.trail())
    with_the_entry(command_line, "report", run["run"], "--pdf", "a.pdf", "--csv", "a.csv")
    assert all(words in pdf_text(tmp_path / "a.pdf") for words in ("Census of a", "Enough", "Images counted"))
    assert (tmp_path / "a.csv").read_text().split()[-1] == "7"
