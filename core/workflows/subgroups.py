"""Analyse the subgroups of the workspace's sets, and record the result."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ..impact.result import Task
from ..runs import Run
from ..version import VERSION
from .history import record
from .performance import Groupings, analyse
from .sets import StoredSet, open_set, summarise

if TYPE_CHECKING:
    from ..networks.models import Model


def run_subgroups(
    reference: StoredSet,
    deployment: StoredSet | None,
    groupings: Groupings,
    task: Task,
    claimed: Mapping[str, float],
    model: "Model | None" = None,
) -> Run:
    stored = {"reference": reference} | ({"deployment": deployment} if deployment else {})
    sets = {role: model.score(open_set(each)) if model else open_set(each) for role, each in stored.items()}
    result = replace(
        analyse(sets, groupings, task, claimed), versions={"Shiftwatch": VERSION, **sets["reference"].model}
    )
    title = f"Subgroups of {' and '.join(each.recorded_name for each in stored.values())}"
    return record(
        "subgroups", title, [summarise(role, stored[role], images) for role, images in sets.items()], result
    )
