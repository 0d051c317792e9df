"""The sets and the model that a plan rests on, as they were when it was saved or counted them."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pandas as pd

from ..cases.cases import Cases
from ..cases.image_set import ImageSet
from ..checks.contract import scored_alike
from ..errors import InputError
from ..intake.assembly import assemble
from ..intake.source import Reading
from ..networks.model_settings import ModelSettings
from ..store.models import ModelChanged, Models, StoredModel
from ..store.sets import SetChanged, Sets
from ..store.stored_set import StoredSet
from ..store.trail import Event, events
from ..store.workspace import Workspace
from ..wording import count
from .monitors.readable import with_all_that_can_be_read
from .monitors.timeline import Batch, days_of
from .plan import Plan, PlanSaved
from .status import Looked, PlanStatus, field_sets

if TYPE_CHECKING:
    from ..networks.models import Model


def plan_inputs(workspace: Workspace, plan: Plan) -> tuple[Cases | None, "Model | None"]:
    """Its reference, with the labels that it had then, and its model."""
    sets, models = Sets(workspace), Models(workspace)
    advice = "Make a new version of the plan, and give the reason."
    try:
        stored = sets.find(plan.terms.reference) if plan.terms.reference else None
        model = models.find(plan.terms.model) if plan.terms.model else None
    except InputError as error:
        raise InputError(
            f"The reference or the model of the plan '{plan.name}' was deleted. {advice}"
        ) from error
    root = stored and sets.root_of(stored)
    record = _recorded_at(workspace, plan, SetChanged, root.id) if root else {}
    if (root and not _is_read_as_planned(sets, root, record)) or (
        model and not _runs_as_planned(workspace, plan, model)
    ):
        raise InputError(
            f"The reference or the model of the plan '{plan.name}' has changed since the plan was saved. {advice}"
        )
    # By count too, since labels can be entered long after the day on which they arrived.
    reference = sets.open(stored, plan.created, record.get("label_additions", 0)) if stored else None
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
    if (record.get("tables_replaced", 0), record.get("arrivals", 0)) != (
        len(root.replacements),
        len(root.arrivals),
    ):
        return False
    if "reading" in record:  # Format 2 kept it in the trail.
        planned = msgspec.convert(record["reading"], Reading)
    else:
        planned = [*root.earlier_readings, root.reading][record["corrections"]]
    # Saying for the first time what its reports mean takes nothing back.
    if root.reading == replace(planned, items=planned.items or root.reading.items):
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


def sets_of_plan(status: PlanStatus) -> list[StoredSet]:
    """Those that its batches came from or that wait, as far as they are still there."""
    ids = {each.id for run, _ in status.batches for each in field_sets(run)}
    ids |= {each.delivery.set for each in status.accounts if each.waiting}
    return [stored for stored in status.sets.values() if stored.id in ids]


def counted_batches(
    sets: Sets, looked: Sequence[Looked], counted: dict[str, list[str]], notes: list[str]
) -> list[Batch]:
    """With today's labels, as far as their cases can still be found."""

    @cache
    def opened(set_id: str) -> tuple[Cases, pd.Series] | None:
        """A damaged set is refused, and not passed over as a deleted one is."""
        if not sets.look_up(set_id) or (stored := sets.find(set_id)).question:
            return None
        pictures = (cases := sets.open(stored)).records["picture"]
        return cases, pd.Series(np.arange(len(cases)), index=pictures)[~pictures.duplicated().to_numpy()]

    batches, missing = [], 0
    for run, look in looked:
        wanted, parts = pd.Index(counted[run.id]).unique(), []
        for cases, rows in filter(None, map(opened, dict.fromkeys(each.id for each in field_sets(run)))):
            places = rows.index.get_indexer(wanted)
            wanted, own = wanted[places < 0], np.sort(rows.to_numpy()[places[places >= 0]])
            parts += [replace(cases.select(own), name=look.batch)] if len(own) else []
        missing += len(wanted)
        days = (look.first_day, look.day) if look.first_day else days_of(parts) if parts else None
        batches += [Batch(look.number, look.batch, parts, days, look.lost, added=look.day)] if parts else []
    if missing:
        notes.append(
            f"The evidence leaves out {count(missing, 'counted case')}, whose sets were deleted or changed."
        )
    return batches


def answered_alike(batches: list[Batch]) -> list[Batch]:
    """A baseline with an answer for each image is not compared with the highest answer of each DICOM study."""
    if not all(isinstance(part, ImageSet) and "case" not in part.table for part in batches[0].parts):
        return batches

    def by_image(part: Cases) -> Cases:
        named = any(each.part == "case" for each in part.parts) or any(
            each.meaning for each in part.report_items
        )
        return (
            part
            if named or "file" not in part.table
            else replace(part, table=part.table.drop(columns="case", errors="ignore"))
        )

    return [replace(each, parts=list(map(by_image, each.parts))) for each in batches]


def scored_batches(
    model: "Model | None", batches: list[Batch], needed: Collection[int], notes: list[str]
) -> list[Batch]:
    """With the model's outputs. `needed` are the numbers of those that may not be left out."""
    if model is None:
        return batches

    def attempt(positions: list[int]) -> list[Batch]:
        scored = iter(scored_alike(model, [part for i in positions for part in batches[i].parts]))
        return [replace(batches[i], parts=[next(scored) for _ in batches[i].parts]) for i in positions]

    must = [i for i, each in enumerate(batches) if each.number in needed]
    found, left_out = with_all_that_can_be_read(attempt, must, range(len(batches)))
    notes += [f"The model could no longer read '{batches[i].name}', which was left out." for i in left_out]
    return found
