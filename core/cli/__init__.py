"""The `shiftwatch` command. Commands import their work when run, so that --help is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable

import typer

from ..errors import InputError, explain, is_temporary
from ..wording import without_controls
from . import audits, checks, dashboard, findings, labels, models, plans, pulling, records, sets, team
from .exit_status import BAD_INPUT, TRY_AGAIN
from .option_groups import with_groups_spread

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Checks": [
        checks.test,
        checks.subgroups,
        checks.triage,
        checks.attention,
        checks.csg,
        checks.power,
        checks.versions,
    ],
    "Surveillance": [
        plans.plan,
        plans.plans,
        plans.monitor,
        pulling.pull,
        plans.incident,
        plans.retire,
        findings.findings,
        findings.finding,
    ],
    "Data": [
        sets.inspect,
        sets.example,
        sets.add,
        sets.sets,
        sets.table,
        sets.subset,
        sets.split,
        sets.rename,
        sets.delete,
    ],
    "Labels": [labels.labels, labels.withdraw, audits.audit, audits.grade],
    "Models": [models.add_model, models.stand_in, models.models, models.weights],
    "Records": [
        records.history,
        records.report,
        records.approve,
        records.verify,
        records.backup,
        records.restore,
    ],
    "A team": [team.people, team.notices],
}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
app.callback(invoke_without_command=True)(dashboard.dashboard)
for panel, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(with_groups_spread(command))


def _skip_the_last_collection() -> None:
    if (
        "triton" not in sys.modules
    ):  # Training loads it, and it prints a page of leaks if it is never collected.
        gc.freeze()


def main() -> None:
    # Searching torch's objects for garbage, while they load and again at exit, costs a second.
    gc.set_threshold(50_000)
    atexit.register(_skip_the_last_collection)
    if isinstance(sys.stdout, io.TextIOWrapper):  # cron often runs in an ASCII locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="shiftwatch")
    except (InputError, OSError) as error:
        print(f"Error: {without_controls(explain(error))}", file=sys.stderr)
        sys.exit(TRY_AGAIN if is_temporary(error) else BAD_INPUT)
