from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..verdicts import with_level
from . import options
from .exit_status import DAMAGED

Day = Annotated[
    datetime | None, typer.Option(formats=["%Y-%m-%d"], help="For a plan: the period's first or last day.")
]


def history(
    kind: Annotated[str | None, typer.Option(help="Only runs of this kind, such as shift.")] = None,
    text: Annotated[str, typer.Option(help="Only runs with this in their title or result.")] = "",
    json: options.Json = False,
) -> None:
    """List the recorded runs, newest first."""
    from ..history.search import find_runs
    from ..render.phrases import moment
    from ..render.terminal import print_json, print_rows
    from ..store.workspace import Workspace
    from .common import run_fields

    runs = find_runs(Workspace.open(), kinds=[kind] if kind else [], text=text)
    if json:
        return print_json([run_fields(run) for run in runs])
    rows = [
        {
            "run": r.id,
            "recorded": moment(r.created),
            "kind": r.kind,
            "data": r.title,
            "result": with_level(r.level, r.headline),
        }
        for r in runs
    ]
    return print_rows(rows, False)


def report(
    subject: Annotated[
        str, typer.Argument(help="A run's ID; a plan's name, for a new periodic report; or a report's ID.")
    ],
    start: Day = None,
    end: Day = None,
    conclusion: Annotated[str, typer.Option(help="For a plan: your own, for the first page.")] = "",
    cases: options.CasesFile = None,
    output: options.Output = options.OUTPUT,
) -> None:
    """Show a run again and write its PDF, or issue a plan's periodic report."""
    from ..render.terminal import print_json, say
    from ..store.runs import load_run
    from ..surveillance.periodic.approval import report_pdf
    from ..surveillance.periodic.issuing import issue_report, issued_reports, report_csv
    from ..surveillance.plans import list_plans
    from .common import show_run, working

    with working("A report from the command line", output, cases) as workspace:
        issued = next((each for each in issued_reports(workspace) if each.id == subject), None)
        if plan := next((each for each in list_plans(workspace) if subject in (each.name, each.id)), None):
            issued = issue_report(
                workspace, plan, start.date() if start else None, end.date() if end else None, conclusion
            )
    if issued is None:
        return show_run(workspace, load_run(workspace, subject), output, cases)
    if output.pdf:
        output.pdf.write_bytes(report_pdf(workspace, issued))
    if output.csv:
        output.csv.write_bytes(report_csv(workspace, issued))
    if output.json:
        return print_json({"report": issued.id, "title": issued.title})
    return say(
        f"Report {issued.id}: {issued.title}. "
        + (f"The PDF is {output.pdf}." if output.pdf else "Get it with --pdf.")
    )


def approve(
    report: Annotated[str, typer.Argument(help="A periodic report's ID. Without it, list them.")] = "",
    json: options.Json = False,
) -> None:
    """Approve a periodic report that another person prepared: you have read it, and approve it."""
    from ..render.terminal import print_rows
    from ..store.workspace import Workspace
    from ..surveillance.periodic import approval
    from ..surveillance.periodic.issuing import find_report, issued_reports
    from ..surveillance.periodic.sign_off import MEANINGS

    workspace = Workspace.open()
    if report:
        approval.approve(workspace, find_report(workspace, report))
    rows = [
        {"report": each.id, "title": each.title}
        | {f"{step.lower()}_by": steps[step].who if step in steps else "" for step in MEANINGS}
        for each in issued_reports(workspace)
        if report in ("", each.id)
        for steps in [approval.sign_offs(workspace, each.id)]
    ]
    print_rows(rows, json)


def verify(
    hash: Annotated[
        str | None, typer.Option(help="The code at the foot of an issued PDF, or its whole line.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Check that no record, stored set or model was changed or removed. Exits with 4 if one was."""
    from ..render.terminal import print_json, say, showing_progress
    from ..store.verification import verify as check
    from ..store.workspace import Workspace

    with showing_progress():
        found = check(workspace := Workspace.open(), hash)
    if not (found.records or found.problems):
        raise InputError(
            f"The workspace {workspace.home.path} has no records to verify. Check SHIFTWATCH_HOME."
        )
    if json:
        print_json({"intact": not found.problems, **vars(found)})
    else:
        intact = f"All {found.records:,} records are intact. The latest hash is {found.latest_hash}"
        say("\n".join([*found.limits, *(found.problems or filter(None, [intact, found.matched]))]))
    if found.problems:
        raise typer.Exit(DAMAGED)


def backup(
    file: Annotated[Path, typer.Argument(help="A new file. It will hold patient data.")],
    json: options.Json = False,
) -> None:
    """Write the whole workspace to one file, and verify it."""
    from ..render.terminal import print_json, say
    from ..store.backup import back_up
    from ..store.verification import verify as check
    from .common import working

    with working("Backup") as workspace:
        back_up(workspace, file)
        problems = check(workspace).problems
    said = "The workspace is damaged, and so is this backup. Keep your earlier ones." if problems else ""
    if json:
        print_json({"backup": str(file), "problems": problems})
    else:
        say("\n".join(filter(None, [f"The workspace is backed up in {file}.", said, *problems])))
    if problems:
        raise typer.Exit(DAMAGED)


def restore(
    file: Annotated[Path, typer.Argument(help="A backup.", exists=True, dir_okay=False)],
    json: options.Json = False,
) -> None:
    """Restore a backup into an empty workspace, and verify it."""
    from ..render.terminal import showing_progress
    from ..store.backup import restore as put_back
    from ..store.workspace import Workspace

    with showing_progress():
        put_back(Workspace.open(), file)
    verify(None, json)
