"""Options that several commands share, under one name each."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_SOURCE = "a folder, an archive, a MedMNIST .npz file, or the name of a set in the workspace"
_READING = "Reading the images"

Source = Annotated[str, Argument(help=f"The images: {_SOURCE}.")]
Reference = Annotated[str, Argument(help=f"The images that the model was validated on: {_SOURCE}.")]
Deployment = Annotated[str, Argument(help="The images from the field, given in the same ways.")]

Patient = Annotated[
    str | None,
    Option(metavar="COLUMN", help="The column that identifies patients.", rich_help_panel=_READING),
]
OnePerPatient = Annotated[
    bool,
    Option(
        "--one-per-patient",
        help="State that every image whose patient is not given is of a different patient.",
        rich_help_panel=_READING,
    ),
]
PatientPattern = Annotated[
    str | None,
    Option(help="Where the patient stands in each path, such as '{patient}_*'.", rich_help_panel=_READING),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="HEADER=MEANING",
        help="Map a column, such as Stage=label.",
        rich_help_panel=_READING,
    ),
]
DayFirst = Annotated[
    bool | None,
    Option(
        "--day-first/--month-first", help="How to read dates such as 03/04/2025.", rich_help_panel=_READING
    ),
]
TableFile = Annotated[
    Path | None,
    Option(help="A table, if it is not the only one at the top of the source.", rich_help_panel=_READING),
]

Crop = Annotated[bool, Option("--crop", help="Crop fundus photographs to their circle.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="The same seed gives the same numbers.")]
Alpha = Annotated[float, Option(help="The accepted chance of a false alarm.")]
Pdf = Annotated[Path | None, Option(help="Write the PDF here.", dir_okay=False)]
Csv = Annotated[Path | None, Option(help="Write the table here.", dir_okay=False)]
WithImages = Annotated[bool, Option("--with-images", help="Put example images and file names into the PDF.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
