"""The sets and the model that a plan rests on, as they were when it was saved or counted them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec

from ..cases.cases import Cases
from ..errors import InputError
from ..intake.assembly import assemble
from ..intake.source import Reading
from ..networks.model_settings import ModelSettings
from ..store.models import ModelChanged, Models, StoredModel
from ..store.run import Run
from ..store.runs import runs_of_plan
from ..store.sets import SetChanged, Sets
from ..store.stored_set import StoredSet
from ..store.trail import Event, events
from ..store.workspace import Workspace
from .plan import Plan, PlanSaved

if TYPE_CHECKING:
    from ..networks.models import Model


def plan_inputs(workspace: Workspace, plan: Plan) -> tuple[Cases, "Model | None"]:
    """Its reference, with the labels that it had then, and its model."""
    sets, models = Sets(workspace), Models(workspace)
    advice = "Make a new version of the plan, and give the reason."
    try:
        stored = sets.find(plan.terms.reference)
        model = models.find(plan.terms.model) if plan.terms.model else None
    except InputError as error:
        raise InputError(
            f"The reference or the model of the plan '{plan.name}' was deleted. {advice}"
        ) from error
    root = sets.root_of(stored)
    record = _recorded_at(workspace, plan, SetChanged, root.id)
    if not _is_read_as_planned(sets, root, record) or (
        model and not _runs_as_planned(workspace, plan, model)
    ):
        raise InputError(
            f"The reference or the model of the plan '{plan.name}' has changed since the plan was saved. {advice}"
        )
    # By count too, since labels can be entered long after the day on which they arrived.
    reference = sets.open(stored, plan.created, record.get("label_additions", 0))
    return reference, models.load(model) if model else None


def _recorded_at(workspace: Workspace, plan: Plan, kind: type[Event[Any]], subject: str) -> dict[str, Any]:
    """What the trail said of a set or a model when this version was saved.

    Files are sealed, so only a reading or settings can change. Today's code decodes both the earlier and the present
    ones, and so a new field or a new way of reading changes both alike.
    """
    with workspace.reading() as connection:
        saved, _ = events(connection, PlanSaved, plan.id)[plan.version - 1]
        (_, first), *later = events(connection, kind, subject)
    return [first, *(value for entry, value in later if entry.number < saved.number)][-1]


def _is_read_as_planned(sets: Sets, root: StoredSet, record: dict[str, Any]) -> bool:
    if record.get("tables_replaced", 0) != len(root.replacements):
        return False
    if "reading" in record:  # Format 2 kept it in the trail.
        planned = msgspec.convert(record["reading"], Reading)
    else:
        planned = [*root.earlier_readings, root.reading][record["corrections"]]
    if planned == root.reading:
        return True
    try:
        then, today = (assemble(sets.source(root), reading) for reading in (planned, root.reading))
        return then.table_fingerprint == today.table_fingerprint
    except InputError:
        return False


def _runs_as_planned(workspace: Workspace, plan: Plan, model: StoredModel) -> bool:
    record = _recorded_at(workspace, plan, ModelChanged, model.id)
    settings = msgspec.convert(record["settings"], ModelSettings)
    return (record["weights_hash"], settings) == (model.weights_hash, model.settings)


def sets_of_plan(workspace: Workspace, plan: Plan) -> list[StoredSet]:
    """Those that its batches came from, as far as they are still there."""
    with workspace.reading() as connection:
        ids = {run.sets[-1].id for run in runs_of_plan(connection, plan.id)}
    return [stored for stored in Sets(workspace).all() if stored.id in ids]


def batches_of(sets: Sets, runs: list[Run], counted: dict[str, list[str]]) -> dict[str, Cases]:
    """By run, the batches whose sets are still there."""
    found = {}
    for run in runs:
        if sets.look_up(run.sets[-1].id) and not (stored := sets.find(run.sets[-1].id)).question:
            images = sets.open(stored)
            if len(batch := images.select(images.records["picture"].isin(counted[run.id]))):
                found[run.id] = replace(batch, name=run.sets[-1].name)
    return found
