from contextlib import nullcontext
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ..cases.judging.task import task_of
from ..checks.shift.catalogue import METHODS
from . import options

PlanName = Annotated[str, typer.Argument(help="The plan's name.")]
Text = Annotated[str, typer.Option(help="About the device.")]


def plan(
    name: PlanName,
    manufacturer: Text,
    device: Text,
    model_version: Text,
    identifier: Text,
    purpose: Text,
    reference: Annotated[
        str, typer.Argument(help="What the model was validated on. Optional with --baseline.")
    ] = "",
    baseline: Annotated[int, typer.Option(help="How many of the first batches become what is normal.")] = 0,
    tolerance: Annotated[
        float, typer.Option(help="The factor by which the odds of a result may move.")
    ] = 1.25,
    site: Annotated[
        str, typer.Option(metavar="COLUMN", help="Whose groups are each watched on their own.")
    ] = "site",
    other_version: Annotated[list[str] | None, typer.Option(help="Another version that may run.")] = None,
    incident_rate: Annotated[float | None, typer.Option(help="Expected, per 1,000 cases.")] = None,
    method: Annotated[str, typer.Option(help=f"One of {', '.join(METHODS)}.")] = "auto",
    effort: Annotated[
        str | None,
        typer.Option(help="Of the test of images: thorough, the default for a new plan, or quick."),
    ] = None,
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

    from ..surveillance.plans import list_plans, save_plan
    from ..surveillance.sources import save_items
    from ..surveillance.status import status_of
    from ..surveillance.terms import Device, Terms
    from .common import counted, model_id, numbers, reading_from, resolve, thresholds, working

    with working("A plan from the command line") as workspace:
        current = next((each for each in list_plans(workspace) if each.name == name), None)
        terms = Terms(
            Device(manufacturer, device, model_version, identifier, purpose),
            resolve(workspace, reference, reading).id if reference else "",
            method=method,
            effort=effort.lower()
            if effort
            else current.terms.effort
            if current and current.terms.method == method == "auto"
            else None,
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
            site=site,
            tolerance=tolerance,
            other_versions=other_version or [],
            baseline_batches=baseline,
            incident_rate=incident_rate,
            **vars(preprocessing),
        )
        items = reading_from(reading).items
        status = status_of(workspace, save_plan(workspace, name, terms, reason=reason, after=current).id)
        if items and items != status.report_items:
            save_items(workspace, status, items)
    plans(json)


def plans(json: options.Json = False) -> None:
    """List the plans, and where each stands."""
    from ..render.terminal import print_rows
    from ..store.workspace import Workspace
    from ..surveillance.ledger import FATES, totals_of
    from ..surveillance.plans import list_plans
    from ..surveillance.status import status_of

    workspace = Workspace.open()
    statuses = [status_of(workspace, each.id) for each in list_plans(workspace)]
    rows = [
        {
            "name": each.plan.name,
            "version": each.plan.version,
            "effort": each.plan.terms.effort,
            "level": each.state[0],
            "state": each.state[1],
            "batches": len(each.current_batches),
            "open_findings": len(each.open_findings),
            "days_overdue": each.days_overdue,
            **{fate: totals_of(each.accounts)[fate] for fate in FATES},
        }
        for each in statuses
    ]
    print_rows(rows, json)


def monitor(
    plan: PlanName,
    source: Annotated[str, typer.Argument(help="A folder of batches, one batch, or a set in the workspace.")],
    by_month: Annotated[bool, typer.Option("--by-month", help="Split on the date column.")] = False,
    period: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m"], help="The month of cases without a date.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Count the cases of a withdrawn batch anew.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would be counted, and count nothing.")
    ] = False,
    fail_on_shift: options.FailOnShift = False,
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Count the batches that a plan has not seen. Safe to run again, as from cron."""
    from ..surveillance.batches import counting
    from ..surveillance.inbox import take_folder
    from ..surveillance.plans import find_plan
    from ..surveillance.receiving import Offer
    from ..surveillance.sources import save_items
    from ..surveillance.status import status_of
    from .common import reading_from, scheduled, stored_named, working
    from .looks import show_looks

    offer = Offer(by_month, period and period.date(), again)
    watched = nullcontext(list[str]()) if dry_run else scheduled("monitor", plan)
    with watched as failures, working("Monitoring from the command line") as workspace:
        chosen, stored = find_plan(workspace, plan), stored_named(workspace, source)
        if reading.item == ["none"] and not dry_run:
            save_items(workspace, status_of(workspace, chosen.id), {})
        with counting(workspace, chosen, trial=dry_run) as counter:
            if stored:
                counter.take(stored, offer)
            else:
                take_folder(counter, Path(source), reading_from(reading), offer)
        failures += counter.arrivals.failures
    show_looks(counter.arrivals, json, fail_on_shift)


def retire(
    plan: PlanName,
    reason: Annotated[str, typer.Option(help="Why. The trail records it.")],
    json: options.Json = False,
) -> None:
    """Stop watching a device. The plan's records stay, and a new version brings it back."""
    from ..store.workspace import Workspace
    from ..surveillance.plans import find_plan, retire_plan

    retire_plan(workspace := Workspace.open(), find_plan(workspace, plan), reason)
    plans(json)


def incident(
    plan: PlanName,
    description: Annotated[
        str, typer.Argument(help="What happened. Name no patient. Without it, list them.")
    ] = "",
    kind: Annotated[
        str, typer.Option(help="Complaint, missed case, false alert, malfunction or other.")
    ] = "other",
    day: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="By default today.")] = None,
    site: Annotated[str, typer.Option(help="Where it happened.")] = "",
    fail_on_shift: options.FailOnShift = False,
    json: options.Json = False,
) -> None:
    """Log an incident under a plan, such as a complaint or a missed case."""
    from ..files import now
    from ..render.terminal import print_rows
    from ..surveillance.batches import log_incident, look_again
    from ..surveillance.plans import find_plan
    from ..surveillance.status import status_of
    from .common import working
    from .looks import show_looks

    with working("An incident from the command line") as workspace:
        chosen = find_plan(workspace, plan)
        if not description:
            return print_rows([vars(each) for each in status_of(workspace, chosen.id).incidents], json)
        logged = log_incident(workspace, chosen, (day or now()).date(), kind.lower(), description, site)
        arrivals = look_again(workspace, [chosen])
    return show_looks(arrivals, json, fail_on_shift, f"Logged as incident {logged.id}.", incident=logged.id)
