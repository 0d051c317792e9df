"""Make plans and new versions of them, and find them."""

from dataclasses import astuple, replace

import numpy as np

from ..cases.cases import Cases
from ..cases.columns import find_column, has_outputs
from ..cases.image_set import images_of
from ..cases.judging.recording import for_the_record
from ..cases.judging.task import Task
from ..cases.outputs import table_outputs
from ..cases.scores import checked_threshold
from ..checks.shift.catalogue import METHODS
from ..checks.shift.settings import look_settings
from ..checks.subgroups.analysis import analyse
from ..checks.subgroups.grouping import groupable
from ..checks.subgroups.result import check_claims
from ..errors import InputError
from ..files import new_id, now
from ..store.models import Models
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.trail import latest_values
from ..store.workspace import Workspace
from .plan import Plan, PlanSaved, Terms


def save_plan(
    workspace: Workspace, name: str, terms: Terms, *, reason: str = "", after: Plan | None = None
) -> Plan:
    """A new plan; or, with `after`, its next version, which needs a reason and starts the evidence afresh."""
    sets, models = Sets(workspace), Models(workspace)
    reference = sets.open(stored := sets.find(terms.reference))
    _check(name, terms, reference)
    terms = replace(terms, task=for_the_record(terms.task, reference))
    if terms.model:
        models.intact_folder(models.find(terms.model))
    if after and not reason.strip():
        raise InputError("A new version of a plan needs a reason. Say what changed and why.")
    with workspace.changing(PlanSaved) as change:
        plans = latest_values(change.connection, PlanSaved)
        if after and plans[after.id].version != after.version:
            raise InputError(
                f"Someone has made a newer version of '{after.name}' meanwhile. Open it, and start from that."
            )
        if any(other.name == name.strip() and other.id != (after and after.id) for other in plans.values()):
            raise InputError(
                f"There is a plan called '{name}' already. Choose another name, or make a new version of it."
            )
        plan_id, version = (after.id, after.version + 1) if after else (new_id(), 1)
        plan = Plan(
            plan_id,
            name.strip(),
            version,
            terms,
            stored.recorded_name,
            reason.strip(),
            now(),
            workspace.actor.name,
        )
        change.append(PlanSaved(plan.id, f"Saved version {version} of the plan {plan.name}", plan))
    return plan


def _check(name: str, terms: Terms, reference: Cases) -> None:
    if not all(text.strip() for text in (name, *astuple(terms.device))):
        raise InputError(
            "A plan needs a name, and the device's manufacturer, name, model version, identifier and intended "
            "purpose. Fill in all six."
        )
    if terms.days_between_batches < 1:
        raise InputError("The days between batches must be 1 or more.")
    look_settings(terms.test, terms.horizon)
    check_claims(terms.claimed)
    reference.patient_keys()
    for column in terms.subgroups:
        groupable(reference, column)
    if terms.model:
        checked_threshold(terms.task.threshold, np.array([0.0, 1.0]))
    elif (
        (terms.claimed or terms.task != Task()) and reference.labelled.any() and has_outputs(reference.table)
    ):
        # Ask now what the batches' labels would leave open later.
        analyse({"reference": reference}, [], terms.task, terms.claimed)
    for column in terms.attributes or ():
        find_column(reference.table, column)
    if terms.model or METHODS[terms.method].trains:
        images_of(reference)
    if METHODS[terms.method].needs_outputs and not terms.model:
        table_outputs(reference).required()


def list_plans(workspace: Workspace) -> list[Plan]:
    """The current version of each."""
    with workspace.reading() as connection:
        return list(latest_values(connection, PlanSaved).values())


def plans_resting_on(workspace: Workspace, stored: StoredSet) -> list[Plan]:
    """Those whose reference is this set, or a subset of it."""
    ids = Sets(workspace).ids_within(stored)
    return [plan for plan in list_plans(workspace) if plan.terms.reference in ids]


def find_plan(workspace: Workspace, name_or_id: str) -> Plan:
    for plan in list_plans(workspace):
        if name_or_id in (plan.id, plan.name):
            return plan
    raise InputError(f"There is no plan '{name_or_id}'. 'shiftwatch plans' lists those there are.")
