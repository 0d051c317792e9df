"""Make plans and new versions of them, and say where each stands."""

from dataclasses import astuple, replace
from typing import Any

import msgspec
import numpy as np

from ..errors import InputError
from ..identity import current_user
from ..images.assembly import Reading, assemble
from ..images.imageset import ImageSet
from ..impact.result import Task
from ..impact.task import checked_threshold
from ..networks.model_settings import ModelSettings
from ..plans import Finding, LookResult, Plan, Standing, Terms
from ..records.database import Connection, now, transaction
from ..records.runs import runs_of_plan
from ..records.trail import append, changing, entries, latest_values
from ..runs import Run
from ..shift.methods import METHODS
from ..shift.result import Settings, look_settings
from ..workspace import new_id
from .judging import for_the_record, judged
from .models import MODELS, StoredModel
from .outputs import table_outputs
from .performance import check_claims, groupable
from .sets import SETS, StoredSet, ids_within, open_set, root_of, source_of, table_fingerprint


def settings_of(terms: Terms) -> Settings:
    """With one look's share of the budget as alpha."""
    return look_settings(Settings(terms.method, terms.alpha, terms.seed, crop=terms.crop), terms.horizon)


def save_plan(name: str, terms: Terms, *, reason: str = "", after: Plan | None = None) -> Plan:
    """A new plan; or, with `after`, its next version, which needs a reason and starts the evidence afresh."""
    stored = SETS.find(terms.reference)
    reference = open_set(stored)
    _check(name, terms, reference)
    terms = replace(terms, task=for_the_record(terms.task, reference))
    if terms.model:
        MODELS.intact_folder(MODELS.find(terms.model))
    if after and not reason.strip():
        raise InputError("A new version of a plan needs a reason. Say what changed and why.")
    with changing() as connection:
        plans = latest_values(connection, "plan", Plan)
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
            plan_id, name.strip(), version, terms, stored.recorded_name, reason.strip(), now(), current_user()
        )
        append(connection, "plan", plan.id, f"Saved version {version} of the plan {plan.name}", plan)
    return plan


def _check(name: str, terms: Terms, reference: ImageSet) -> None:
    if not all(text.strip() for text in (name, *astuple(terms.device))):
        raise InputError(
            "A plan needs a name, and the device's manufacturer, name, model version, identifier and intended "
            "purpose. Fill in all six."
        )
    if terms.days_between_batches < 1:
        raise InputError("The days between batches must be 1 or more.")
    settings_of(terms)
    check_claims(terms.claimed)
    reference.patient_keys()
    for column in terms.subgroups:
        groupable(reference, column)
    if terms.model:
        checked_threshold(terms.task.threshold, np.array([0.0, 1.0]))
    elif terms.claimed or terms.task != Task():  # Ask now what the batches' labels would leave open later.
        judged(reference, terms.task)
    if METHODS[terms.method].needs_outputs and not terms.model:
        table_outputs(reference).required()


def list_plans() -> list[Plan]:
    """The current version of each."""
    with transaction() as connection:
        return list(latest_values(connection, "plan", Plan).values())


def plans_resting_on(stored: StoredSet) -> list[Plan]:
    """Those whose reference is this set, or a subset of it."""
    ids = ids_within(stored)
    return [plan for plan in list_plans() if plan.terms.reference in ids]


def find_plan(name_or_id: str) -> Plan:
    for plan in list_plans():
        if name_or_id in (plan.id, plan.name):
            return plan
    raise InputError(f"There is no plan '{name_or_id}'. 'shiftwatch plans' lists those there are.")


def standing_of(plan_id: str) -> Standing:
    with transaction() as connection:
        return read_standing(connection, plan_id)


def read_standing(connection: Connection, plan_id: str) -> Standing:
    versions = [msgspec.json.decode(entry.value, type=Plan) for entry in entries(connection, "plan", plan_id)]
    looks = [
        (run, msgspec.json.decode(run.result, type=LookResult)) for run in runs_of_plan(connection, plan_id)
    ]
    findings = [
        finding
        for finding in latest_values(connection, "finding", Finding).values()
        if finding.plan == plan_id
    ]
    return Standing(versions, looks, findings, now().date())


def plan_reference(plan: Plan) -> tuple[StoredSet, ImageSet]:
    advice = "Make a new version of the plan, and give the reason."
    try:
        stored = SETS.find(plan.terms.reference)
        model = MODELS.find(plan.terms.model) if plan.terms.model else None
    except InputError as error:
        raise InputError(
            f"The reference or the model of the plan '{plan.name}' was deleted. {advice}"
        ) from error
    if not _is_read_as_planned(plan, root_of(stored)) or (model and not _runs_as_planned(plan, model)):
        raise InputError(
            f"The reference or the model of the plan '{plan.name}' has changed since the plan was saved. {advice}"
        )
    return stored, open_set(stored)


def _recorded_at(plan: Plan, kind: str, subject: str) -> dict[str, Any]:
    """What the trail said of a set or a model when this version was saved.

    Files are sealed, so only a reading or settings can change. Today's code decodes both the earlier and the present
    ones, and so a new field or a new way of reading changes both alike.
    """
    with transaction() as connection:
        saved = entries(connection, "plan", plan.id)[plan.version - 1].number
        first, *later = entries(connection, kind, subject)
        return msgspec.json.decode([first, *(entry for entry in later if entry.number < saved)][-1].value)


def _is_read_as_planned(plan: Plan, root: StoredSet) -> bool:
    record = _recorded_at(plan, SETS.noun, root.id)
    if "reading" in record:  # Format 2 kept it in the trail.
        planned = msgspec.convert(record["reading"], Reading)
    else:
        planned = [*root.earlier_readings, root.reading][record["corrections"]]
    if planned == root.reading:
        return True
    try:
        return table_fingerprint(assemble(source_of(root), planned)) == table_fingerprint(open_set(root))
    except InputError:
        return False


def _runs_as_planned(plan: Plan, model: StoredModel) -> bool:
    record = _recorded_at(plan, MODELS.noun, model.id)
    settings = msgspec.convert(record["settings"], ModelSettings)
    return (record["weights_hash"], settings) == (model.weights_hash, model.settings)


def batches_of(runs: list[Run], counted: dict[str, list[str]]) -> dict[str, ImageSet]:
    """By run, the batches whose sets are still there."""
    found = {}
    for run in runs:
        if SETS.look_up(run.sets[-1].id) and not (stored := SETS.find(run.sets[-1].id)).question:
            images = open_set(stored)
            if len(batch := images.select(images.records["picture"].isin(counted[run.id]))):
                found[run.id] = replace(batch, name=run.sets[-1].name)
    return found
