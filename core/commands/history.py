from typing import Annotated

import typer

from . import options


def history(json: options.Json = False) -> None:
    """List the recorded runs, newest first."""
    from ..report.blocks import Table
    from ..report.common import moment
    from ..report.kinds import KINDS
    from ..workflows.history import list_runs
    from .common import run_fields
    from .terminal import print_block, print_json

    runs = list_runs()
    if json:
        return print_json([run_fields(run) for run in runs])
    rows = [[run.id, moment(run.created), KINDS[run.kind].title, run.title, run.headline] for run in runs]
    return print_block(Table(["Run", "Recorded", "Kind", "Data", "Result"], rows))


def report(
    run: Annotated[str, typer.Argument(help="A run's ID, from 'shiftwatch history'.")],
    output: options.Output = options.OUTPUT,
) -> None:
    """Show a recorded run again, and write its PDF."""
    from ..workflows.history import load_run
    from .common import show_run

    show_run(load_run(run), output)
