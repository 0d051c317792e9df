"""The `shiftwatch` command. Commands import their work when run, so that --help is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable

import typer

from .commands import dashboard, history, impact, models, plans, sets, shift, studies, triage
from .commands.groups import with_groups_spread
from .errors import InputError, explain
from .wording import without_controls

BAD_INPUT = 2

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Checks": [shift.test, impact.subgroups, triage.triage, impact.attention, studies.csg, studies.power],
    "Surveillance": [plans.plan, plans.plans, plans.monitor, plans.findings, plans.finding],
    "Image sets": [sets.inspect, sets.example, sets.add, sets.sets, sets.subset, sets.rename, sets.delete],
    "Models": [models.add_model, models.stand_in, models.models, models.weights],
    "Records": [history.history, history.report, history.verify, history.backup, history.restore],
}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(dashboard.dashboard)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(with_groups_spread(command))


def main() -> None:
    # Searching torch's objects for garbage, while they load and again at exit, costs a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # cron often runs in an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="shiftwatch")
    except (InputError, OSError) as error:
        print(f"Error: {without_controls(explain(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
