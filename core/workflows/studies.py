"""Run the robustness study and the planner on the workspace's sets, and record them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..images.corruptions import UNCHANGED, Corruption
from ..images.groups import groups_of
from ..networks.models import Model
from ..runs import Run
from ..shift.result import Settings
from ..shift.study_results import CLEAN, STUDIES, RobustnessResult
from ..views import AttentionResult
from ..wording import listing
from .history import record
from .maps import map_of
from .planning import PlannedShift, plan_sizes
from .robustness import Study
from .samples import versions
from .sets import StoredSet, open_set, summarise


def run_robustness(kind: str, stored: Sequence[StoredSet], study: Study) -> Run:
    """For 'deployment' the sets are the reference and the deployment set; otherwise each gets its own panel."""
    if kind not in STUDIES or not stored or (kind == "deployment" and len(stored) != 2):
        raise InputError(
            f"The study is one of {listing(STUDIES)}; 'deployment' takes two sets, the others one or more."
        )
    sets, roles = (
        [open_set(each) for each in stored],
        ["reference", *(f"set {n}" for n in range(2, len(stored) + 1))],
    )
    provenance = versions(study.encoder if study.features == "encoder" else None)
    result = RobustnessResult(kind, study.features, study.balanced, study.seed, notes=study.notes)
    if kind == "deployment":
        result, roles = replace(result, panels=[study.against_deployment(*sets)]), ["reference", "deployment"]
    elif kind == "overlap":
        result = replace(result, overlaps=[study.overlap(images) for images in sets])
    else:
        result = replace(result, panels=[study.against_corruptions(images) for images in sets])
    provenance |= study.model.provenance() if study.model and kind != "overlap" else {}
    title = f"{STUDIES[kind]}: {listing(images.recorded_name for images in sets)}"
    return record(
        "robustness", title, list(map(summarise, roles, stored, sets)), replace(result, versions=provenance)
    )


def run_corruption_maps(
    stored: StoredSet, model: Model, label: str, corruptions: Sequence[Corruption]
) -> Run:
    """Grad-CAM++ on two clean images of a class and on their corrupted versions, as in the CSG paper's figure 10."""
    images = open_set(stored)
    members = images.select(groups_of(images.without_rare_labels().labels, bands=False) == label)
    if not len(members):
        raise InputError(f"'{stored.name}' has no image of the class '{label}'. Choose another.")
    rows = {}
    for number, row in enumerate(members.records["picture"].argsort()[:2], 1):
        views = [map_of(model, members, row, "gradcam++", label, each) for each in (UNCHANGED, *corruptions)]
        titles = [CLEAN, *(each.title for each in corruptions)]
        rows[f"Example {number}"] = [
            replace(view, caption=f"{title}\n{view.caption}")
            for title, view in zip(titles, views, strict=True)
        ]
    subject = f"Where {model.name} looks for '{label}' as images degrade"
    result = AttentionResult(
        subject, "gradcam++", rows, stacked=True, versions=versions() | model.provenance()
    )
    return record(
        "attention",
        f"Corrupted images of {images.recorded_name}",
        [summarise("reference", stored, images)],
        result,
    )


def run_planner(
    reference: StoredSet,
    shift: dict[str, Any],
    other: StoredSet | None,
    tests: Sequence[Settings],
    **options: Any,
) -> Run:
    """`shift` holds the fields of `PlannedShift`, but for the other set."""
    given = {"reference": reference} | ({"mixed in": other} if other else {})
    sets = {role: open_set(stored) for role, stored in given.items()}
    result = plan_sizes(
        sets["reference"], PlannedShift(other=sets.get("mixed in"), **shift), tests, **options
    )
    summaries = [summarise(role, stored, sets[role]) for role, stored in given.items()]
    return record("power", f"Sample size for {sets['reference'].recorded_name}", summaries, result)
