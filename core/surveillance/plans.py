"""Make plans and new versions of them, and find them."""

from dataclasses import astuple, replace

from ..cases.cases import Cases
from ..cases.image_set import pictured
from ..cases.judging.recording import for_the_record
from ..checks.shift.effort import with_effort
from ..errors import InputError
from ..files import new_id, now
from ..store.database import Connection
from ..store.models import Models
from ..store.sets import Sets
from ..store.stored_set import StoredSet
from ..store.trail import latest_values
from ..store.workspace import Workspace
from .monitors.signal import TITLES
from .plan import Plan, PlanRetired, PlanSaved, Retirement
from .readiness import check_reference
from .terms import Terms


def save_plan(
    workspace: Workspace, name: str, terms: Terms, *, reason: str = "", after: Plan | None = None
) -> Plan:
    """A new plan; or, with `after`, its next version, which needs a reason and starts the evidence afresh."""
    sets, models = Sets(workspace), Models(workspace)
    stored = sets.find(terms.reference) if terms.reference else None
    _check(name, terms, reference := sets.open(stored) if stored else None)
    if reference is not None:
        terms = replace(terms, task=for_the_record(terms.task, reference))
    terms = replace(terms, effort=_effort(terms, reference))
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
        others = [other for other in _listed(change.connection).values() if other.id != (after and after.id)]
        if any(other.name == name.strip() for other in others):
            raise InputError(
                f"There is a plan called '{name}' already. Choose another name, or make a new version of it."
            )
        plan_id, version = (after.id, after.version + 1) if after else (new_id(), 1)
        plan = Plan(
            plan_id,
            name.strip(),
            version,
            terms,
            stored.recorded_name if stored else "",
            reason.strip(),
            now(),
            workspace.actor.name,
            tuple(TITLES),
        )
        change.append(PlanSaved(plan.id, f"Saved version {version} of the plan {plan.name}", plan))
    return plan


def _check(name: str, terms: Terms, reference: Cases | None) -> None:
    if not all(text.strip() for text in (name, *astuple(terms.device))):
        raise InputError(
            "A plan needs a name, and the device's manufacturer, name, model version, identifier and intended "
            "purpose. Fill in all six."
        )
    terms.check()
    if reference is not None:
        check_reference(terms, reference)
    elif not terms.baseline_batches:
        raise InputError("A plan needs a reference, or a number of first batches to take its baseline from.")


def _effort(terms: Terms, reference: Cases | None) -> str | None:
    """Where images are not expected, a plan asks for no weights."""
    if reference is not None and pictured(reference) is None and not terms.baseline_batches:
        return terms.effort or "quick"
    return with_effort(terms.test, for_plan=True).effort


def retire_plan(workspace: Workspace, plan: Plan, reason: str, *, unlisted: bool = False) -> None:
    """It takes no more batches, and is never overdue. Its records stay, and a new version brings it back."""
    if not reason.strip():
        raise InputError("Retiring a plan needs a reason. Say why the device is no longer watched.")
    retirement = Retirement(plan.version, reason.strip(), workspace.actor.name, now(), unlisted)
    workspace.record(PlanRetired(plan.id, f"Retired the plan {plan.name}: {retirement.reason}", retirement))


def list_plans(workspace: Workspace) -> list[Plan]:
    """The current version of each."""
    with workspace.reading() as connection:
        return list(_listed(connection).values())


def _listed(connection: Connection) -> dict[str, Plan]:
    gone = {
        plan for plan, retirement in latest_values(connection, PlanRetired).items() if retirement.unlisted
    }
    return {key: plan for key, plan in latest_values(connection, PlanSaved).items() if key not in gone}


def plans_resting_on(workspace: Workspace, stored: StoredSet) -> list[Plan]:
    """Those whose reference is this set, or a subset of it."""
    ids = Sets(workspace).ids_within(stored)
    return [plan for plan in list_plans(workspace) if plan.terms.reference in ids]


def find_plan(workspace: Workspace, name_or_id: str) -> Plan:
    for plan in list_plans(workspace):
        if name_or_id in (plan.id, plan.name):
            return plan
    raise InputError(
        f"There is no plan '{name_or_id}'.",
        in_code="'shiftwatch plans' lists those there are.",
        on_screen="The Overview lists those there are.",
    )
