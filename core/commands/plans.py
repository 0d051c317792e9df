from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..shift.methods import METHODS
from ..verdicts import with_level
from . import options
from .shift import SHIFT_FOUND

PlanName = Annotated[str, typer.Argument(help="The plan's name.")]
Text = Annotated[str, typer.Option(help="About the device.")]
Entry = Annotated[str | None, typer.Option(help="The new text.")]


def plan(
    name: PlanName,
    reference: options.Reference,
    manufacturer: Text,
    device: Text,
    model_version: Text,
    identifier: Text,
    purpose: Text,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = "auto",
    alpha: Annotated[float, typer.Option(help="The chance of any false alarm over the horizon.")] = 0.05,
    horizon: Annotated[int, typer.Option(help="In batches.")] = 12,
    days: Annotated[int, typer.Option(help="Between batches, before one is overdue.")] = 31,
    subgroup: Annotated[list[str] | None, typer.Option(help="A column to watch.")] = None,
    claim: options.Claims = None,
    positive: options.Positive = None,
    positive_from: options.PositiveFrom = None,
    negative: options.Negative = None,
    unknown: options.Unknown = None,
    threshold: options.Threshold = None,
    model: options.Model = None,
    crop: options.Crop = False,
    seed: options.Seed = 0,
    reason: Annotated[str, typer.Option(help="Why, for a new version of a plan that exists.")] = "",
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Fix a surveillance plan, or a new version of one."""
    from ..impact.result import Task
    from ..plans import Device, Terms
    from ..workflows.models import MODELS
    from ..workflows.plans import list_plans, save_plan
    from .common import numbers, resolve, working

    with working("A plan from the command line"):
        terms = Terms(
            Device(manufacturer, device, model_version, identifier, purpose),
            resolve(reference, reading).id,
            method,
            alpha,
            horizon,
            days,
            crop,
            seed,
            MODELS.find(model).id if model else "",
            Task(positive or [], positive_from, threshold, negative or [], unknown or []),
            numbers(claim, "--claim"),
            subgroup or [],
        )
        save_plan(
            name, terms, reason=reason, after=next((each for each in list_plans() if each.name == name), None)
        )
    plans(json)


def plans(json: options.Json = False) -> None:
    """List the plans, and where each stands."""
    from ..workflows.plans import list_plans, standing_of
    from .terminal import print_rows

    standings = [standing_of(each.id) for each in list_plans()]
    rows = [
        {
            "name": each.plan.name,
            "version": each.plan.version,
            "level": each.state[0],
            "state": each.state[1],
            "batches": len(each.current_looks),
            "open_findings": len(each.open_findings),
            "days_overdue": each.days_overdue,
        }
        for each in standings
    ]
    print_rows(rows, json)


def monitor(
    plan: PlanName,
    source: Annotated[str, typer.Argument(help="A folder of batches, one batch, or a set in the workspace.")],
    by_month: Annotated[bool, typer.Option("--by-month", help="Split on the date column.")] = False,
    fail_on_shift: options.FailOnShift = False,
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Count the batches that a plan has not seen. Safe to run again, as from cron."""
    from ..report.kinds import result_of
    from ..workflows.inbox import monitor_folder
    from ..workflows.monitoring import add_batches
    from ..workflows.plans import find_plan
    from .common import reading_from, run_fields, stored_named, working
    from .terminal import print_json, say

    with working("Monitoring from the command line"):
        chosen, stored = find_plan(plan), stored_named(source)
        if stored:
            arrivals = add_batches(chosen, stored, by_month=by_month)
        else:
            arrivals = monitor_folder(chosen, Path(source), reading_from(reading), by_month=by_month)
    alarms = [result_of(run).alarm for run in arrivals.runs]
    if json:
        batches = [
            run_fields(run) | {"alarm": alarm} for run, alarm in zip(arrivals.runs, alarms, strict=True)
        ]
        print_json({"batches": batches, "messages": arrivals.messages, "failures": arrivals.failures})
    else:
        say(
            "\n".join(
                [
                    *(f"{run.title}. {with_level(run.level, run.headline)}." for run in arrivals.runs),
                    *arrivals.messages,
                ]
            )
            or "Nothing new."
        )
    if arrivals.failures:
        raise InputError("\n".join(arrivals.failures))
    if fail_on_shift and any(alarms):
        raise typer.Exit(SHIFT_FOUND)


def findings(json: options.Json = False) -> None:
    """List the findings, newest first."""
    from ..workflows.findings import list_findings
    from .terminal import print_json, print_rows

    if json:
        return print_json(list_findings())
    rows = [
        {
            "id": each.id,
            "title": each.title,
            "owner": each.owner,
            "due": each.due or "",
            "open": not each.closed,
        }
        for each in list_findings()
    ]
    return print_rows(rows, False)


def finding(
    id: Annotated[str, typer.Argument(help="From 'shiftwatch findings'.")],
    owner: Entry = None,
    due: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"])] = None,
    root_cause: Entry = None,
    benefit_risk: Entry = None,
    action: Entry = None,
    close: Annotated[bool | None, typer.Option("--close/--reopen")] = None,
    json: options.Json = False,
) -> None:
    """Show a finding, and record what people conclude about it."""
    from ..report.standing import finding_table
    from ..workflows.findings import edit_finding, find_finding
    from .terminal import print_block, print_json

    found = find_finding(id)
    given = {
        "owner": owner,
        "due": due and due.date(),
        "root_cause": root_cause,
        "benefit_risk": benefit_risk,
        "action": action,
    }
    if (values := {name: value for name, value in given.items() if value is not None}) or close is not None:
        found = edit_finding(found, values, close=close)
    return print_json(found) if json else print_block(finding_table(found))
