import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..cases.report_items import likely_meanings
from ..errors import InputError
from . import options

if TYPE_CHECKING:
    from ..cases.cases import Cases
    from ..render.blocks import Text
    from ..store.stored_set import StoredSet

SetName = Annotated[str, typer.Argument(help="The name of a set in the workspace.")]


def inspect(
    source: options.Source,
    more: options.MoreTables = None,
    table: options.TableFile = None,
    reading: options.Reading = options.READING,
    csv: options.Csv = None,
    json: options.Json = False,
) -> None:
    """Account for every file of a source: used, skipped and why, duplicate, blank."""
    from ..history.exports import set_csv
    from ..intake.opening import open_path
    from ..render.accounts import details, items_table, totals
    from ..render.blocks import Section
    from ..render.terminal import print_json, print_sections, showing_progress
    from ..store.sets import Sets
    from ..store.workspace import Workspace
    from .common import reading_from, stored_named

    with showing_progress():
        stored = stored_named(workspace := Workspace.open(), source)
        images = (
            Sets(workspace).open(stored)
            if stored
            else open_path(
                workspace.home, Path(source), reading_from(reading), [*(more or ()), *(table or ())]
            )
        )
    if csv:
        csv.write_bytes(set_csv(workspace, images))
    if not json:
        sections = [Section(images.name, [totals(images)]), *details(images)]
        if images.report_items:
            sections.append(
                Section("Items of the structured reports", [items_table(images), *_item_options(images)])
            )
        return print_sections(sections)
    counts = images.accounting()
    return print_json(
        {
            "images": counts.used if counts.unit == "image" else 0,
            "cases": len(images.by_case()),
            "patients": counts.patients,
            "patient_rule": images.patient_rule,
            "columns": list(images.table.columns),
            "parts": [asdict(each) for each in images.parts],
            "candidates": images.candidates,
            "report_items": [asdict(each) for each in images.report_items],
            "merging": images.merging,
            "excluded": counts.skipped,
            "system_files": counts.system_files,
            "skipped": images.skipped.to_dict("records"),
            "notices": images.notices,
        }
    )


def _item_options(cases: "Cases") -> "list[Text]":
    from ..render.blocks import Text

    likely = [shlex.quote(f"{each.name}={meaning}") for each, meaning in likely_meanings(cases.report_items)]
    if not likely or any(each.meaning for each in cases.report_items):
        return []
    return [Text("If these are right, add: " + " ".join(f"--item {each}" for each in likely))]


def example(
    folder: Annotated[Path | None, typer.Argument(help="Also write its files to this new folder.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take its sets and its plan out again.")] = False,
    json: options.Json = False,
) -> None:
    """Load the synthetic example study into the workspace."""
    from ..example.sets import late_labels, write_field_year, write_reference
    from ..example.study import load_example, remove_example
    from ..render.terminal import print_json, say
    from .common import working

    if remove:
        with working("Removing the example study") as workspace:
            remove_example(workspace)
        return sets(json)
    if folder and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one.")
    with working("Loading the example study") as workspace:
        study = load_example(workspace)
        if folder:
            write_reference(folder / "validation")
            write_field_year(folder / "field")
            late_labels().to_csv(folder / "late-labels.csv", index=False)
    names = {role: part.name for role, part in vars(study).items()}
    if json:
        return print_json({"synthetic": True, **names})
    say("The synthetic example study is loaded. Open the dashboard with 'shiftwatch', or try:")
    return say(f'  shiftwatch test "{names["reference"]}" "{names["after_change"]}"')


def _counted(stored: "StoredSet", unit: str) -> int:
    return stored.accounting.used if stored.accounting and stored.accounting.unit == unit else 0


def sets(json: options.Json = False) -> None:
    """List the workspace's image sets."""
    from ..render.terminal import print_rows, warn
    from ..store.sets import Sets
    from ..store.verification import check_workspace
    from ..store.workspace import Workspace

    check_workspace(workspace := Workspace.open())
    stored_sets = Sets(workspace)
    rows = [
        {
            "id": stored.id,
            "name": stored.name,
            "images": _counted(stored, "image") + stored.sampled_images,
            "results": _counted(stored, "case"),
            "patients": stored.accounting.patients if stored.accounting else 0,
            "ready": not stored.question,
        }
        for stored in stored_sets.all()
    ]
    print_rows(rows, json)
    for damaged in stored_sets.damaged():
        warn(stored_sets.refusal(damaged))


def add(
    source: Annotated[
        Path, typer.Argument(help="A folder, an archive, a MedMNIST .npz file or a table of results.")
    ],
    more: options.MoreTables = None,
    name: Annotated[str, typer.Option(help="By default the source's own name.")] = "",
    table: options.TableFile = None,
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Add a set to the workspace, so that other commands and the dashboard can use it by name."""
    from ..store.adding import add_path
    from .common import reading_from, working

    with working("Adding a set from the command line") as workspace:
        add_path(workspace, source, reading_from(reading), name=name, tables=[*(more or ()), *(table or ())])
    sets(json)


def table(
    name: SetName,
    tables: Annotated[list[Path], typer.Argument(help="The new table, or several to join.")],
    reading: options.Reading = options.READING,
    json: options.Json = False,
) -> None:
    """Give a set a table, or replace the one that it has. Its images stay."""
    from ..intake.opening import source_of_tables
    from ..store.set_revisions import replace_table
    from ..store.sets import Sets
    from .common import reading_from, working

    with working("Replacing a table from the command line") as workspace:
        stored_sets = Sets(workspace)
        stored = stored_sets.find(name)
        chosen = stored.reading.without_columns() if reading == options.READING else reading_from(reading)
        replace_table(stored_sets, stored, source_of_tables(workspace.home, tables), chosen)
    sets(json)


def subset(
    parent: SetName,
    name: Annotated[str, typer.Argument(help="The subset's name.")],
    where: Annotated[list[str], typer.Option(metavar="COLUMN=GROUP[,GROUP]", help="Such as month=2025-03.")],
    json: options.Json = False,
) -> None:
    """Make a named subset of a set, such as one site or one month."""
    from ..store.sets import Sets
    from ..store.subsets import make_subset
    from ..store.workspace import Workspace
    from .common import conditions

    stored_sets = Sets(Workspace.open())
    make_subset(
        stored_sets, stored_sets.check_files(stored_sets.find(parent)), name, conditions(where, "--where")
    )
    sets(json)


def split(
    name: SetName,
    share: Annotated[float, typer.Option(help="Of the patients, for the first part.")] = 0.5,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Split a set into two subsets of random patients."""
    from ..store.sets import Sets
    from ..store.subsets import split_at_random
    from ..store.workspace import Workspace

    stored_sets = Sets(Workspace.open())
    split_at_random(stored_sets, stored_sets.check_files(stored_sets.find(name)), share, seed)
    sets(json)


def rename(name: SetName, new_name: str, json: options.Json = False) -> None:
    """Rename a set. Past runs keep the name that it had."""
    from ..store.sets import Sets
    from ..store.workspace import Workspace

    stored_sets = Sets(Workspace.open())
    stored_sets.rename(stored_sets.find(name), new_name)
    sets(json)


def delete(name: SetName, json: options.Json = False) -> None:
    """Delete a set and its subsets from the workspace. Your own folder and past runs stay."""
    from ..store.sets import Sets
    from ..store.workspace import Workspace

    stored_sets = Sets(Workspace.open())
    stored_sets.delete(stored_sets.find_even_if_damaged(name))
    sets(json)
