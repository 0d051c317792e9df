from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..files import now
from . import options

Entry = Annotated[str | None, typer.Option(help="The new text.")]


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
            "level": each.level,
            "title": each.title,
            "owner": each.owner,
            "due": each.due or "",
            "open": not each.closed,
            "days_overdue": each.days_overdue(now().date()),
        }
        for each in found
    ]
    return print_rows(rows, False)


def finding(
    id: Annotated[str, typer.Argument(help="From 'shiftwatch findings'; or with --open, a plan's name.")],
    title: Annotated[
        str | None, typer.Option("--open", help="Open a finding of your own, with this title.")
    ] = None,
    accept: Annotated[
        str | None, typer.Option(help="Accept the change as the new normal, for this reason.")
    ] = None,
    owner: Entry = None,
    due: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"])] = None,
    root_cause: Entry = None,
    benefit_risk: Entry = None,
    action: Entry = None,
    attach: Annotated[
        list[Path] | None, typer.Option(help="A file to attach.", exists=True, dir_okay=False)
    ] = None,
    close: Annotated[bool | None, typer.Option("--close/--reopen")] = None,
    json: options.Json = False,
) -> None:
    """Show a finding, and record what people conclude about it."""
    from ..render.terminal import print_block, print_json, say
    from ..store.attachments import Attachments
    from ..store.workspace import Workspace
    from ..surveillance.findings import accept_change, edit_finding, find_finding, open_finding
    from ..surveillance.plans import find_plan
    from ..surveillance.status_report import finding_table

    if accept is not None and (close is not None or title is not None):
        raise InputError("--accept closes a finding by itself. Leave out --open, --close and --reopen.")
    workspace = Workspace.open()
    found = (
        find_finding(workspace, id)
        if title is None
        else open_finding(workspace, find_plan(workspace, id), title)
    )
    attachments = Attachments(workspace)
    for path in attach or ():
        with path.open("rb") as stream:
            attachments.add(found.id, path.name, stream)
    given = {
        "owner": owner,
        "due": due and due.date(),
        "root_cause": root_cause,
        "benefit_risk": benefit_risk,
        "action": action,
    }
    if (values := {name: value for name, value in given.items() if value is not None}) or close is not None:
        found = edit_finding(workspace, found, values, close=close)
    if accept is not None:
        found = accept_change(workspace, found, accept)
    if json:
        return print_json(found)
    say(f"Finding {found.id}: {found.title}")
    return print_block(finding_table(found, now().date(), attachments=len(attachments.of(found.id))))
