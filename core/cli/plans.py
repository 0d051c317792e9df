from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ..cases.judging.task import task_of
from ..checks.shift.catalogue import METHODS
from ..errors import InputError
from ..verdicts import Level, with_level
from . import options
from .exit_status import exit_if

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
    attribute: options.Attributes = None,
    claim: options.Claims = None,
    condition: options.Conditions = None,
    positive: options.Positive = None,
    positive_from: options.PositiveFrom = None,
    negative: options.Negative = None,
    unknown: options.Unknown = None,
    threshold: options.Threshold = None,
    model: options.Model = None,
    preprocessing: options.Preprocessing = options.PREPROCESSING,
    seed: options.Seed = 0,
    reason: Annotated[str, typer.Option(help="Why, for a new version of a plan that exists.")] = "",
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Fix a surveillance plan, or a new version of one."""

    from ..surveillance.plan import Device, Terms
    from ..surveillance.plans import list_plans, save_plan
    from .common import counted, model_id, numbers, resolve, thresholds, working

    with working("A plan from the command line") as workspace:
        terms = Terms(
            Device(manufacturer, device, model_version, identifier, purpose),
            resolve(workspace, reference, reading).id,
            method=method,
            alpha=alpha,
            horizon=horizon,
            days_between_batches=days,
            seed=seed,
            model=model_id(workspace, model),
            task=task_of(
                positive or [],
                positive_from,
                thresholds(threshold),
                negative or [],
                unknown or [],
                condition or [],
            ),
            claimed=numbers(claim, "--claim"),
            subgroups=subgroup or [],
            attributes=counted(attribute),
            **vars(preprocessing),
        )
        current = next((each for each in list_plans(workspace) if each.name == name), None)
        save_plan(workspace, name, terms, reason=reason, after=current)
    plans(json)


def plans(json: options.Json = False) -> None:
    """List the plans, and where each stands."""
    from ..render.terminal import print_rows
    from ..store.workspace import Workspace
    from ..surveillance.plans import list_plans
    from ..surveillance.status import status_of

    workspace = Workspace.open()
    statuses = [status_of(workspace, each.id) for each in list_plans(workspace)]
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
        for each in statuses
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
    from ..render.terminal import print_json, say
    from ..surveillance.batches import add_batches
    from ..surveillance.inbox import monitor_folder
    from ..surveillance.look_report import LOOK
    from ..surveillance.plans import find_plan
    from .common import reading_from, run_fields, stored_named, working

    with working("Monitoring from the command line") as workspace:
        chosen, stored = find_plan(workspace, plan), stored_named(workspace, source)
        if stored:
            arrivals = add_batches(workspace, chosen, stored, by_month=by_month)
        else:
            arrivals = monitor_folder(
                workspace, chosen, Path(source), reading_from(reading), by_month=by_month
            )
    if json:
        batches = [
            run_fields(run) | {"alarm": run.level is Level.ALARM, "pvalue": LOOK.result_of(run).images.pvalue}
            for run in arrivals.runs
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
    exit_if(fail_on_shift, [run.level for run in arrivals.runs])


def findings(json: options.Json = False) -> None:
    """List the findings, newest first."""
    from ..render.terminal import print_json, print_rows
    from ..store.workspace import Workspace
    from ..surveillance.findings import list_findings

    found = list_findings(Workspace.open())
    if json:
        return print_json(found)
    rows = [
        {
            "id": each.id,
            "title": each.title,
            "owner": each.owner,
            "due": each.due or "",
            "open": not each.closed,
        }
        for each in found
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
    from ..render.terminal import print_block, print_json
    from ..store.workspace import Workspace
    from ..surveillance.findings import edit_finding, find_finding
    from ..surveillance.status_report import finding_table

    found = find_finding(workspace := Workspace.open(), id)
    given = {
        "owner": owner,
        "due": due and due.date(),
        "root_cause": root_cause,
        "benefit_risk": benefit_risk,
        "action": action,
    }
    if (values := {name: value for name, value in given.items() if value is not None}) or close is not None:
        found = edit_finding(workspace, found, values, close=close)
    return print_json(found) if json else print_block(finding_table(found))
