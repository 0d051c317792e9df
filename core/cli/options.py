"""Options that several commands share, under one name each."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from ..networks.model_settings import NETWORKS

_SOURCE = (
    "a folder, an archive, a MedMNIST .npz file, a table of results, or the name of a set in the workspace"
)

Source = Annotated[str, Argument(help=f"The set: {_SOURCE}.")]
Reference = Annotated[str, Argument(help=f"What the model was validated on: {_SOURCE}.")]
Deployment = Annotated[str, Argument(help="The set from the field, given in the same ways.")]

MoreTables = Annotated[list[Path] | None, Argument(help="Tables to join to it, as with --table.")]
TableFile = Annotated[
    list[Path] | None, Option(help="A table to use or to join. By default those at the top of the source.")
]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same numbers.")]
Effort = Annotated[
    str | None,
    Option(help="quick, or thorough, which finds more and takes longer. By default thorough on a GPU."),
]
Alpha = Annotated[float, Option(help="The accepted chance of a false alarm.")]
Network = Annotated[str | None, Option(help=f"Train end to end: {', '.join(NETWORKS)}.")]
Resolution = Annotated[int | None, Option(help="Pixels a side for end-to-end training.")]
Epochs = Annotated[int, Option(min=1, max=1000, help="For training.")]
Model = Annotated[str | None, Option(help="A model in the workspace, in place of the table's scores.")]
Positive = Annotated[list[str] | None, Option(help="A label that counts as positive.")]
Negative = Annotated[
    list[str] | None, Option(help="A label that counts as negative, if that is not evident.")
]
Unknown = Annotated[list[str] | None, Option(help="A label that says nothing, so its images are left out.")]
PositiveFrom = Annotated[float | None, Option(help="Or the lowest grade that does, such as 2.")]
Threshold = Annotated[
    list[str] | None, Option(metavar="[CONDITION=]SCORE", help="The operating point; by default 0.5.")
]
Attributes = Annotated[
    list[str] | None,
    Option(
        help="A column that counts in the test, or 'none'. By default sex, age, site, device, view and the like."
    ),
]
Conditions = Annotated[
    list[str] | None, Option(help="Of a model that looks for several, one to judge. By default all.")
]
Claims = Annotated[
    list[str] | None, Option(metavar="[CONDITION:]METRIC=VALUE", help="Such as sensitivity=0.85.")
]
FailOnShift = Annotated[bool, Option("--fail-on-shift", help="Exit with 3 on a change or an alarm.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Csv = Annotated[Path | None, Option(help="Write the result's table here.", dir_okay=False)]
CasesFile = Annotated[
    Path | None, Option(help="Write the cases that the result singles out here, as CSV.", dir_okay=False)
]


def _reading(*names: str, **settings: Any) -> Any:
    return Option(*names, rich_help_panel="Reading the sets", **settings)


@dataclass(frozen=True)
class Reading:
    patient: Annotated[
        str | None, _reading(metavar="COLUMN", help="The column that identifies patients.")
    ] = None
    one_per_patient: Annotated[
        bool,
        _reading(
            "--one-per-patient", help="State that each image or case without a patient is of a different one."
        ),
    ] = False
    patient_pattern: Annotated[str | None, _reading(help="The patient's place in a path: '{patient}_*'.")] = (
        None
    )
    column: Annotated[list[str] | None, _reading(metavar="HEADER=MEANING", help="Such as Stage=label.")] = (
        None
    )
    day_first: Annotated[
        bool | None, _reading("--day-first/--month-first", help="For dates like 03/04/25.")
    ] = None
    combine: Annotated[
        Literal["highest", "mean"], _reading(help="Which score stands for a case that has several.")
    ] = "highest"
    item: Annotated[
        list[str] | None,
        _reading(
            metavar="NAME=MEANING",
            help="An item of the reports as condition, score, decision, found, version or device. "
            "'inspect' lists them. For a plan, 'none' says that they hold no results.",
        ),
    ] = None


@dataclass(frozen=True)
class Output:
    pdf: Annotated[Path | None, Option(help="Write the PDF here.", dir_okay=False)] = None
    with_images: Annotated[bool, Option("--with-images", help="Put images and file names into the PDF.")] = (
        False
    )
    csv: Csv = None
    json: Json = False


@dataclass(frozen=True)
class Preprocessing:
    crop: Annotated[bool, Option("--crop", help="Crop fundus photographs to their circle.")] = False


READING, OUTPUT, PREPROCESSING = Reading(), Output(), Preprocessing()
