"""The one way from a request to a recorded run."""

import msgspec

from ..store.job_notes import note_request
from ..store.run import Request, Run, SetSummary
from ..store.runs import RunRecorded, insert_run
from ..store.workspace import Workspace
from .catalogue import CHECKS
from .inputs import inputs_of


def run_check(workspace: Workspace, request: Request) -> Run:
    """Open the sets and the model, run the check, and record its result."""
    workspace.require(RunRecorded)
    note_request(workspace.home, request)
    check, inputs = CHECKS[request.kind], inputs_of(workspace, request)
    options = msgspec.convert(msgspec.to_builtins(request.options), check.options)
    result, opened, model = check.run(inputs, options), inputs.sets, inputs.model
    stand_in = model is not None and model.settings.is_stand_in
    summaries = [SetSummary.of(role, request.sets[role], opened[role], stand_in=stand_in) for role in opened]
    run = check.new_run(
        check.run_title(options, [each.name for each in summaries]), summaries, result, request.plan
    )
    with workspace.changing(RunRecorded) as change:
        insert_run(change, run)
    return run
