"""Load the synthetic example study into the workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..cases.judging.task import Task
from ..home import Scratch
from ..intake.opening import source_of_tables
from ..intake.source import Reading
from ..store.adding import keep, read_copies
from ..store.labels import import_labels, preview_labels
from ..store.sets import SetChanged, Sets
from ..store.stored_set import COPIES, StoredSet
from ..store.subsets import make_subset
from ..store.workspace import Workspace
from ..surveillance.plan import Plan, PlanSaved
from ..surveillance.plans import list_plans, retire_plan, save_plan
from ..surveillance.terms import Device, Terms

LATE_LABELS = "Synthetic late labels"
_FIELD_YEAR = "Synthetic field year"
_PLAN = "Synthetic retinopathy screening"


@dataclass(frozen=True)
class ExampleStudy:
    reference: StoredSet
    field_year: StoredSet
    before_change: StoredSet
    after_change: StoredSet
    plan: Plan


def load_example(workspace: Workspace) -> ExampleStudy:
    """Safe to call again: parts that the workspace has are kept."""
    from .sets import YEAR, write_field_year, write_reference

    workspace.require(SetChanged)
    workspace.require(PlanSaved)
    sets = Sets(workspace)
    present = {stored.name: stored for stored in sets.all() if stored.synthetic}

    def painted(name: str, write: Callable[[Path], None]) -> StoredSet:
        if name in present:
            return present[name]
        with Scratch(workspace.home) as staging:
            write(staging / COPIES)
            return keep(workspace, read_copies(workspace.home, staging, name, []), Reading(), staging)

    def quarter(name: str, first_month: int) -> StoredSet:
        months = [f"{YEAR}-{month:02}" for month in range(first_month, first_month + 3)]
        return present.get(name) or make_subset(sets, field_year, name, {"date": months})

    reference = painted("Synthetic validation set", write_reference)
    field_year = painted(_FIELD_YEAR, write_field_year)
    quarters = quarter("Synthetic first quarter", 1), quarter("Synthetic fourth quarter", 10)
    return ExampleStudy(reference, field_year, *quarters, _plan(workspace, reference))


def example_plans(workspace: Workspace) -> list[Plan]:
    """Its own, also once its reference is deleted, and any other that rests on one of its sets."""
    synthetic = {stored.id: stored.synthetic for stored in Sets(workspace).all()}
    return [plan for plan in list_plans(workspace) if synthetic.get(plan.terms.reference, plan.name == _PLAN)]


def remove_example(workspace: Workspace) -> None:
    """Its sets are deleted, and its plans are listed no more. Loading it again starts afresh."""
    workspace.require(SetChanged)
    workspace.require(PlanSaved)
    sets, plans = Sets(workspace), example_plans(workspace)
    for stored in sets.all():
        if stored.synthetic and not stored.parent:
            sets.delete(stored)
    for plan in plans:
        retire_plan(workspace, plan, "The example study was removed.", unlisted=True)


def _plan(workspace: Workspace, reference: StoredSet) -> Plan:
    plan = next((plan for plan in list_plans(workspace) if plan.name == _PLAN), None)
    if plan and plan.terms.reference == reference.id:
        return plan
    terms = Terms(
        Device(
            "No real manufacturer",
            "Synthetic retinopathy grader",
            "1.0",
            "EXAMPLE-1",
            "Finds referable diabetic retinopathy",
        ),
        reference.id,
        task=Task(positive_from=2),
        claimed={"sensitivity": 0.8, "specificity": 0.85},
        subgroups=["sex", "age", "site", "quality"],
        effort="quick",
    )
    return save_plan(
        workspace, _PLAN, terms, reason="The example study was loaded again." if plan else "", after=plan
    )


def awaits_late_labels(sets: Sets, counted: list[StoredSet]) -> StoredSet | None:
    """The example's field year, if any of these sets is part of it and it has not had them yet."""
    roots = (sets.root_of(each) for each in counted)
    return next(
        (each for each in roots if each.synthetic and each.name == _FIELD_YEAR and not each.labels), None
    )


def add_late_labels(sets: Sets, field_year: StoredSet) -> None:
    from .sets import late_labels

    import_labels(
        sets,
        preview_labels(sets, [field_year], source_of_tables(sets.home, [late_labels()]), {}),
        LATE_LABELS,
    )
