"""An audit that concentrates on the cases on which two versions disagree."""

from dataclasses import replace

from ...cases.image_set import ImageSet
from ...cases.judging.recording import for_the_record
from ...errors import InputError
from ...stats import sampling
from ...store.run import Request
from ...store.workspace import Workspace
from ..audit.frame import frame_of
from ..audit.stored import Subject
from ..inputs import inputs_of
from .pairs import shared_cases
from .result import VersionOptions
from .run import both_versions

USUAL_SIZE = 200
_TITLE = "Cases on which the versions disagree"


def subject_of_versions(workspace: Workspace, request: Request, options: VersionOptions) -> Subject:
    """The other cases get a quarter of the labels, which show how common the condition is."""
    inputs = inputs_of(workspace, request)
    shared = shared_cases(*both_versions(inputs, options), options)
    task = (
        options.task
        if options.new_threshold is None
        else replace(options.task, threshold=options.new_threshold)
    )
    if len(shared.conditions) > 1:
        raise InputError("An audit is about one condition. Choose one of them.")
    [pairs] = shared.conditions.values()
    if not (disagree := (pairs.table["old"] != pairs.table["new"]).to_numpy()).any():
        raise InputError(
            "The two versions give the same answer for every case, so there is nothing to settle."
        )
    frame = frame_of([shared.new.select(pairs.table.index)], shared.old, task)
    risk = frame.table["risk"].to_numpy()
    shares = sampling.shares_by_doubt(risk)
    shares[disagree] = shares[disagree].mean()
    frame = replace(
        frame,
        table=frame.table.assign(
            old_picture=shared.old.records["picture"].to_numpy()[pairs.table.index],
            focus=disagree,
            share=sampling.concentrated(shares, disagree),
        ),
        focus=_TITLE,
        has_images=isinstance(inputs.sets["new"], ImageSet),
    )
    options = replace(options, task=for_the_record(options.task, shared.old))
    names = dict.fromkeys(each.recorded_name for each in inputs.sets.values())
    return Subject(f"Versions on {' and '.join(names)}", frame, replace(request, options=options))
