from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from . import options


def labels(
    target: Annotated[str, typer.Argument(metavar="PLAN_OR_SET", help="The name of a plan or of a set.")],
    table: Annotated[
        list[Path] | None, typer.Argument(help="Labels by file, case or accession number.")
    ] = None,
    column: Annotated[
        list[str] | None, typer.Option(metavar="HEADER=MEANING", help="Such as Biopsy=label.")
    ] = None,
    source: Annotated[str, typer.Option(help="Who or what gave them. By default the table's name.")] = "",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would change, and add nothing.")
    ] = False,
    fail_on_shift: options.FailOnShift = False,
    json: options.Json = False,
) -> None:
    """Add labels to cases that are already there. Without a table, list the imports."""
    from ..intake.opening import source_of_tables
    from ..render.accounts import label_changes
    from ..render.terminal import print_block, print_rows
    from ..store.labels import import_labels, imports_of, preview_labels
    from ..store.sets import Sets
    from ..surveillance.batches import Arrivals, look_again
    from ..surveillance.plan_sets import sets_of_plan
    from ..surveillance.plans import list_plans
    from ..surveillance.status import status_of
    from .common import pairs, working
    from .looks import show_looks

    with working("Adding labels from the command line") as workspace:
        sets, plan = (
            Sets(workspace),
            next((p for p in list_plans(workspace) if target in (p.name, p.id)), None),
        )
        if bool(plan) == bool(sets.look_up(target)):
            problem = (
                "names both a plan and a set. Give the set's ID"
                if plan
                else "is no plan and no set. Check the name"
            )
            raise InputError(f"'{target}' {problem}.")
        targets = sets_of_plan(status_of(workspace, plan.id)) if plan else [sets.find(target)]
        if table:
            match = preview_labels(
                sets, targets, source_of_tables(workspace.home, table), pairs(column, "--column")
            )
            import_id = "" if dry_run else import_labels(sets, match, source)
            arrivals = look_again(workspace) if import_id else Arrivals()
    if not table:
        fields = ("id", "arrived", "source", "cases", "withdrawn")
        return print_rows(
            [{name: getattr(each, name) or "" for name in fields} for each in imports_of(sets, targets)], json
        )
    for block in () if json else label_changes(match):
        print_block(block)
    counts = {
        name: getattr(match, name)
        for name in ("rows", "without_label", "unchanged", "unmatched", "ambiguous", "torn")
    }
    counts |= {
        "import": import_id,
        "matched": match.cases,
        "contradictions": match.contradictions.to_dict("records"),
    }
    said = (
        f"Added as import {import_id}. 'shiftwatch withdraw' takes it back."
        if import_id
        else "Nothing was added."
    )
    return show_looks(arrivals, json, fail_on_shift, said, **counts)


def withdraw(
    id: Annotated[
        str, typer.Argument(help="An import of labels, the run of a plan's batch, or an incident.")
    ],
    reason: Annotated[str, typer.Option(help="Why. The trail records it.")],
    json: options.Json = False,
) -> None:
    """Take back an import of labels, a batch or an incident. Its record stays, and its plan looks again."""
    from ..checks.audit.stored import Audits
    from ..store.set_revisions import withdraw_labels
    from ..store.sets import Sets
    from ..surveillance import batches
    from ..surveillance.findings import list_findings
    from .common import working
    from .looks import show_looks

    with working("Withdrawing from the command line") as workspace:
        sets = Sets(workspace)
        if any(each.id == id for stored in sets.all() for each in stored.labels):
            withdraw_labels(sets, id, reason)
        elif not batches.withdraw(workspace, id, reason):
            raise InputError(
                f"'{id}' is no import of labels, batch or incident. 'shiftwatch labels SET', 'shiftwatch history' "
                "and 'shiftwatch incident PLAN' list them."
            )
        arrivals = batches.look_again(workspace)
        runs = {each.run for audit in Audits(workspace).all() if audit.id == id for each in audit.rounds}
        arrivals.messages += [
            f"The finding {each.id} came from this audit. A person must close it."
            for each in list_findings(workspace)
            if each.run and each.run in runs and not each.closed
        ]
    show_looks(arrivals, json, False, f"{id} is withdrawn.", withdrawn=id)
