import io
from dataclasses import replace

import pandas as pd
import pytest

from shiftwatch.core.cases.label_additions import LabelAddition
from shiftwatch.core.checks.audit.assignments import assignments_of
from shiftwatch.core.checks.audit.stored import Audits
from shiftwatch.core.checks.triage.decisions import decide
from shiftwatch.core.checks.triage.result import DECISIONS
from shiftwatch.core.example.study import load_example
from shiftwatch.core.files import now
from shiftwatch.core.history.exports import run_csv, run_pdf, set_csv
from shiftwatch.core.history.pictures import images_at_hand
from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.actor import Actor, Right, Role
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.store.attachments import Attachments
from shiftwatch.core.store.backup import back_up, restore
from shiftwatch.core.store.models import Models
from shiftwatch.core.store.roles import give_others, give_role
from shiftwatch.core.store.runs import list_runs, load_run
from shiftwatch.core.store.set_revisions import add_labels, change_reading
from shiftwatch.core.store.sets import Sets
from shiftwatch.core.store.subsets import make_subset
from shiftwatch.core.store.verification import check_workspace, verify
from shiftwatch.core.store.workspace import NotAllowedError, Workspace
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import edit_finding, list_findings
from shiftwatch.core.surveillance.periodic.approval import approve
from shiftwatch.core.surveillance.periodic.issuing import issue_report, issued_reports
from shiftwatch.core.surveillance.plans import find_plan, save_plan
from tests.builders import everything_in, folder_of
from tests.core.store.helpers import shift_run, some_run, upload
from tests.fixtures import WORKSPACE_FORMAT_2


def changes(acting, folder):
    """By the right that it takes, every kind of change to the frozen workspace."""
    sets, models = Sets(acting), Models(acting)
    field, model, plan = sets.find("field.zip"), models.find("red"), find_plan(acting, "Plan")
    run, [finding] = load_run(acting, list_runs(acting, "triage")[0].id), list_findings(acting)
    weights = io.BytesIO((models.folder(model) / model.file).read_bytes())
    labels = pd.DataFrame({"case": sets.open(field).table["file"], "label": "1", "chance": 1.0})
    return {
        Right.MANAGE_DATA: {
            "add a folder": lambda: add_path(acting, folder, Reading()),
            "upload": lambda: upload(acting, folder),
            "load the example": lambda: load_example(acting),
            "rename": lambda: sets.rename(field, "Renamed"),
            "correct": lambda: change_reading(sets, field, Reading(day_first=True)),
            "make a subset": lambda: make_subset(sets, field, "Part", {"month": ["2025-03"]}),
            "add labels": lambda: add_labels(sets, field, LabelAddition("Register", now(), labels)),
            "delete a set": lambda: sets.delete(field),
            "add a model": lambda: models.add(weights, "other.onnx", "Other", model.settings),
            "train": lambda: models.add_stand_in(sets.open(field)),
            "change a model": lambda: models.change_settings(model, replace(model.settings, crop=True)),
            "delete a model": lambda: models.delete(model),
            "back up": lambda: back_up(acting, folder / "backup.zip"),
            "restore": lambda: restore(acting, WORKSPACE_FORMAT_2),
        },
        Right.RUN_CHECKS: {
            "check": lambda: shift_run(acting, field, field),
            "add a batch": lambda: add_batches(acting, plan, field),
        },
        Right.DECIDE: {
            "decide": lambda: decide(acting, run.id, ["picture"], DECISIONS[0]),
            "edit a finding": lambda: edit_finding(acting, finding, {"owner": "Quality team"}),
            "attach": lambda: Attachments(acting).add(finding.id, "a.txt", io.BytesIO(b"a")),
        },
        Right.ISSUE_REPORTS: {
            "approve": lambda: approve(acting, issued_reports(acting)[0]),
            "periodic report": lambda: issue_report(acting, plan),
        },
        Right.EXPORT: {
            "a run's table": lambda: run_csv(acting, run),
            "a PDF with images": lambda: run_pdf(acting, run, with_images=True),
            "a set's table": lambda: set_csv(acting, sets.open(field)),
        },
        Right.GRADE: {"a worklist": lambda: assignments_of(acting)},
        Right.MANAGE_PEOPLE: {
            "a role": lambda: give_role(acting, "colleague", Role.VIEWER),
            "all roles": lambda: give_others(acting, Role.VIEWER),
        },
        Right.MANAGE_PLANS: {
            "load the example": lambda: load_example(acting),
            "new plan": lambda: save_plan(acting, "Other", plan.terms),
            "new version": lambda: save_plan(acting, "Plan", plan.terms, reason="Again", after=plan),
        },
    }


def stored_in(workspace):
    """The history's file changes whenever it is opened, so the trail stands for it."""
    files = (path for path in workspace.home.path.rglob("*") if path.is_file())
    return workspace.trail(), {
        path: path.read_bytes() for path in files if path.suffix not in (".lock", ".duckdb")
    }


@pytest.fixture
def frozen(opened):
    restore(opened, WORKSPACE_FORMAT_2)
    check_workspace(opened)
    return opened


@pytest.mark.parametrize(
    "right", [each for each in Right if each is not Right.READ], ids=lambda right: right.name
)
def test_without_the_right_every_change_is_refused_before_it_touches_anything(frozen, right, tmp_path):
    guest = replace(frozen, actor=Actor("guest", frozenset(Right) - {right}))
    attempts = changes(guest, folder_of(tmp_path / "new", 6, seed=5))[right]
    before = stored_in(frozen)
    for name, attempt in attempts.items():
        with pytest.raises(NotAllowedError, match=f"guest may not {right}"):
            attempt()
        assert stored_in(frozen) == before, name
    assert not (tmp_path / "new" / "backup.zip").exists()


@pytest.mark.parametrize(
    ("right", "change"),
    [
        (Right.MANAGE_DATA, "delete a set"),
        (Right.DECIDE, "edit a finding"),
        (Right.EXPORT, "a run's table"),
        (Right.MANAGE_PLANS, "new version"),
    ],
)
def test_one_right_beside_reading_is_enough_and_the_trail_names_who_used_it(frozen, right, change, tmp_path):
    known = len(frozen.trail())
    changes(replace(frozen, actor=Actor("colleague", frozenset({Right.READ, right}))), tmp_path)[right][
        change
    ]()
    assert {entry.who for entry in frozen.trail()[known:]} == {"colleague"}


def test_a_grader_reads_nothing(frozen):
    grader = replace(frozen, actor=Actor("grader", Role.GRADER.rights))
    field, run = Sets(frozen).find("field.zip"), load_run(frozen, list_runs(frozen)[0].id)
    for read in (
        grader.trail,
        Sets(grader).all,
        Models(grader).all,
        Audits(grader).all,
        lambda: Sets(grader).open(field),
        lambda: Sets(grader).source(field),
        lambda: images_at_hand(grader, [field.id]),
        lambda: load_run(grader, run.id),
        lambda: run_pdf(grader, run),
        lambda: list_findings(grader),
    ):
        with pytest.raises(NotAllowedError, match="grader may not read"):
            read()


def test_a_viewer_can_open_an_older_workspace(opened):
    restore(opened, WORKSPACE_FORMAT_2)
    reader = replace(opened, actor=Actor("auditor", Role.VIEWER.rights))
    assert verify(reader).problems == [] and len(Sets(reader).all()) == 3


def test_two_workspaces_in_one_process_stay_apart_whatever_the_environment_says(workspace, tmp_path):
    folders = [folder_of(tmp_path / name, 8, seed=ord(name)) for name in "ab"]
    one, other = (Workspace.open(tmp_path / name, Actor(name)) for name in ("one", "other"))
    stored = [add_path(one, folder, Reading()) for folder in folders]
    twin = add_path(other, folders[0], Reading())
    digest = Sets(one).open(stored[1]).records["digest"][0].encode()
    run_pdf(one, run := shift_run(one, *stored))
    own = some_run(other)
    assert [[each.id for each in list_runs(each)] for each in (one, other)] == [[run.id], [own.id]]
    assert digest in everything_in(one.home.path) and digest not in everything_in(other.home.path)
    assert one.home.pseudonyms(["1"]) != other.home.pseudonyms(["1"])
    Sets(other).delete(twin)
    assert Sets(one).all() == stored and Sets(other).all() == []
    for each in (one, other):
        assert verify(each).problems == [] and {entry.who for entry in each.trail()} == {each.actor.name}
    assert not workspace.exists()
