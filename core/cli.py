"""The `shiftwatch` command. Commands import their work when run, so that --help is quick."""

import io
import sys

import typer

from .commands import dashboard, history, impact, models, sets, shift
from .commands.groups import with_groups_spread
from .errors import InputError, explain
from .wording import without_controls

BAD_INPUT = 2

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(dashboard.dashboard)
for command in (
    shift.test,
    impact.subgroups,
    impact.attention,
    sets.inspect,
    sets.example,
    sets.sets,
    sets.add,
    sets.subset,
    sets.rename,
    sets.delete,
    models.models,
    models.add_model,
    models.stand_in,
    history.history,
    history.report,
):
    app.command()(with_groups_spread(command))


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # cron often runs in an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="shiftwatch")
    except (InputError, OSError) as error:
        print(f"Error: {without_controls(explain(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
