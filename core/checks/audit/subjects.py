"""What an audit of stored sets would be about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...cases.groups import names_private_group, rows_where
from ...cases.image_set import images_of
from ...cases.judging.task import Task
from ...errors import InputError
from ...store.models import Models
from ...store.run import Request
from ...store.sets import Sets
from ...store.workspace import Workspace
from ...wording import capitalised, listing, spoken
from ..contract import scored_alike
from .frame import Focus, frame_of
from .stored import Subject


@dataclass(frozen=True)
class SetChoices:
    audited: str
    reference: str = ""
    model: str = ""
    """All three are IDs."""
    task: Task = field(default_factory=Task)
    claimed: dict[str, float] = field(default_factory=dict)
    focus: dict[str, list[str]] = field(default_factory=dict)
    """The groups to concentrate on, by column."""
    changed_images: bool = False
    """Or concentrate on the images that are unlike the reference."""


def request_for(audited: Sequence[str], reference: str, model: str, plan: str | None = None) -> Request:
    roles = {f"audited {n}" if n > 1 else "audited": set_id for n, set_id in enumerate(audited, 1)}
    return Request("audit", ({"reference": reference} if reference else {}) | roles, None, model, plan)


def subject_of_set(workspace: Workspace, choices: SetChoices) -> Subject:
    sets, models = Sets(workspace), Models(workspace)
    stored = [sets.find(set_id) for set_id in (choices.audited, choices.reference) if set_id]
    model = models.load(models.find(choices.model)) if choices.model else None
    cases, *reference = scored_alike(model, list(map(sets.open, stored)))
    focus = None
    if choices.changed_images:
        from .images import changed_images

        if not reference:
            raise InputError("To find the images that changed, the audit needs a reference. Choose one.")
        if cases.sample is not None:
            raise InputError(f"Only a sample of '{cases.name}' has images, so they give no focus. Audit all.")
        if (focus := changed_images([images_of(cases)], images_of(reference[0]))) is None:
            raise InputError(
                f"No clear part of '{cases.name}' is unlike the reference: either few images are, or most. Audit all."
            )
    elif choices.focus:
        table = cases.by_case().table
        if any(names_private_group(table, column, groups) for column, groups in choices.focus.items()):
            raise InputError(
                "That group has so few patients that it could point at one. Choose a larger group."
            )
        focus = Focus(focus_title(choices.focus), rows_where(table, choices.focus))
    frame = frame_of([cases], next(iter(reference), None), choices.task, focus)
    request = request_for([choices.audited], choices.reference, choices.model)
    return Subject(stored[0].recorded_name, frame, request, choices.claimed)


def focus_title(groups: Mapping[str, Sequence[str]]) -> str:
    return capitalised(
        listing(f"{spoken(column)} {listing(names, last='or')}" for column, names in groups.items())
    )
