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
    json: options.Json = False,
) -> None:
    """Add labels to cases that are already there. Without a table, list the imports."""
    from ..intake.opening import source_of_tables
    from ..render.accounts import label_changes
    from ..render.terminal import print_block, print_json, print_rows, say
    from ..store.labels import import_labels, imports_of, preview_labels
    from ..store.sets import Sets
    from ..surveillance.plan_sets import sets_of_plan
    from ..surveillance.plans import list_plans
    from .common import pairs, working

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
        targets = sets_of_plan(workspace, plan) if plan else [sets.find(target)]
        if table:
            match = preview_labels(
                sets, targets, source_of_tables(workspace.home, table), pairs(column, "--column")
            )
            import_id = "" if dry_run else import_labels(sets, match, source)
    if not table:
        fields = ("id", "arrived", "source", "cases", "withdrawn")
        return print_rows(
            [{name: getattr(each, name) or "" for name in fields} for each in imports_of(sets, targets)], json
        )
    if json:
        counts = {
            name: getattr(match, name)
            for name in ("rows", "without_label", "unchanged", "unmatched", "ambiguous")
        }
        return print_json(
            {
                "import": import_id,
                "matched": match.cases,
                **counts,
                "contradictions": match.contradictions.to_dict("records"),
            }
        )
    for block in label_changes(match):
        print_block(block)
    return say(
        f"Added as import {import_id}. 'shiftwatch withdraw' takes it back."
        if import_id
        else "Nothing was added."
    )


def withdraw(
    id: Annotated[str, typer.Argument(help="An import of labels, from 'shiftwatch labels'.")],
    reason: Annotated[str, typer.Option(help="Why. The trail records it.")],
    json: options.Json = False,
) -> None:
    """Take back an import of labels. The labels before it count again."""
    from ..render.terminal import print_json, say
    from ..store.sets import Sets
    from .common import working

    with working("Withdrawing labels") as workspace:
        Sets(workspace).withdraw_labels(id, reason)
    return print_json({"withdrawn": id}) if json else say(f"The import {id} is withdrawn.")
