from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from . import options

SetName = Annotated[str, typer.Argument(help="The name of a set in the workspace.")]


def inspect(
    source: options.Source,
    table: options.TableFile = None,
    patient: options.Patient = None,
    one_per_patient: options.OnePerPatient = False,
    patient_pattern: options.PatientPattern = None,
    column: options.Columns = None,
    day_first: options.DayFirst = None,
    csv: options.Csv = None,
    json: options.Json = False,
) -> None:
    """Account for every file of a source: used, skipped and why, duplicate, blank."""
    from ..images.export import to_csv
    from ..images.opening import open_images
    from ..report.accounts import details, totals
    from ..report.blocks import Section
    from ..workflows.sets import open_set
    from .common import pairs, stored_named
    from .terminal import print_json, print_sections, showing_progress

    with showing_progress():
        if stored := stored_named(source):
            images = open_set(stored)
        else:
            columns = pairs(column, "--column")
            images = open_images(
                source,
                table,
                patient,
                one_per_patient,
                patient_pattern=patient_pattern,
                columns=columns,
                day_first=day_first,
            )
    if csv:
        csv.write_bytes(to_csv(images.table))
    if not json:
        return print_sections([Section(images.name, [totals(images)]), *details(images)])
    counts = images.accounting()
    return print_json(
        {
            "images": counts.used,
            "patients": counts.patients,
            "patient_rule": images.patient_rule,
            "columns": list(images.table.columns),
            "excluded": counts.skipped,
            "system_files": counts.system_files,
            "skipped": images.skipped.to_dict("records"),
            "notices": images.notices,
        }
    )


def example(
    folder: Annotated[Path | None, typer.Argument(help="Also write its files to this new folder.")] = None,
    json: options.Json = False,
) -> None:
    """Load the synthetic example study into the workspace."""
    from ..images.example import write_field_year, write_reference
    from ..workflows.example import load_example
    from .common import working
    from .terminal import print_json, say

    if folder and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Name a new one.")
    with working("Loading the example study"):
        study = load_example()
        if folder:
            write_reference(folder / "validation")
            write_field_year(folder / "field")
    names = {role: stored.name for role, stored in vars(study).items()}
    if json:
        return print_json({"synthetic": True, **names})
    say("The synthetic example study is loaded. Open the dashboard with 'shiftwatch', or try:")
    return say(f'  shiftwatch test "{names["reference"]}" "{names["after_change"]}"')


def sets(json: options.Json = False) -> None:
    """List the workspace's image sets."""
    from ..report.blocks import Table
    from ..workflows.sets import list_sets
    from .terminal import print_block, print_json

    rows = [
        {
            "id": stored.id,
            "name": stored.name,
            "images": stored.accounting.used if stored.accounting else 0,
            "patients": stored.accounting.patients if stored.accounting else 0,
            "ready": not stored.question,
        }
        for stored in list_sets()
    ]
    if json:
        return print_json(rows)
    return print_block(
        Table(["ID", "Name", "Images", "Patients", "Ready"], [list(map(str, r.values())) for r in rows])
    )


def add(
    source: Annotated[Path, typer.Argument(help="A folder, an archive or a MedMNIST .npz file.")],
    name: Annotated[str, typer.Option(help="By default the source's own name.")] = "",
    table: options.TableFile = None,
    patient: options.Patient = None,
    one_per_patient: options.OnePerPatient = False,
    patient_pattern: options.PatientPattern = None,
    column: options.Columns = None,
    day_first: options.DayFirst = None,
    json: options.Json = False,
) -> None:
    """Add a set to the workspace, so that other commands and the dashboard can use it by name."""
    from ..workflows.adding import add_path
    from .common import reading_from, working

    reading = reading_from(patient, one_per_patient, patient_pattern, column, day_first)
    with working("Adding a set from the command line"):
        add_path(source, reading, name=name, table=table)
    sets(json)


def subset(
    parent: SetName,
    name: Annotated[str, typer.Argument(help="The subset's name.")],
    where: Annotated[list[str], typer.Option(metavar="COLUMN=GROUP[,GROUP]", help="Such as month=2025-03.")],
    json: options.Json = False,
) -> None:
    """Make a named subset of a set, such as one site or one month."""
    from ..workflows.sets import find_set, make_subset
    from .common import pairs

    conditions = {column: groups.split(",") for column, groups in pairs(where, "--where").items()}
    make_subset(find_set(parent), name, conditions)
    sets(json)


def rename(name: SetName, new_name: str, json: options.Json = False) -> None:
    """Rename a set. Past runs keep the name that it had."""
    from ..workflows.sets import find_set, rename_set

    rename_set(find_set(name), new_name)
    sets(json)


def delete(name: SetName, json: options.Json = False) -> None:
    """Delete a set and its subsets from the workspace. Your own folder and past runs stay."""
    from ..workflows.sets import delete_set, find_set

    delete_set(find_set(name))
    sets(json)
