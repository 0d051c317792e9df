"""What became of the files of one set. It names files, so it is shown and never stored."""

from ..cases.accounting import Fate
from ..cases.columns import attribute_columns, score_columns
from ..cases.image_set import ImageSet
from ..wording import capitalised, listing, spoken
from .blocks import Block, Bullets, Figures, Section, Table, Text

_MOST_LISTED = 200


def totals(images: ImageSet) -> Figures:
    counts = images.accounting()
    others = dict(counts.skipped)
    duplicate, blank, missing = (others.pop(fate, 0) for fate in (Fate.DUPLICATE, Fate.BLANK, Fate.MISSING))
    numbers = {
        "Images used": counts.used,
        "Skipped": sum(others.values()),
        "Duplicate": duplicate,
        "Blank": blank,
    } | ({"Rows without an image": missing} if missing else {})
    patients = f"{counts.patients:,}" if counts.patients else "Unknown"
    return Figures([("Patients", patients), *((label, f"{number:,}") for label, number in numbers.items())])


def details(images: ImageSet) -> list[Section]:
    facts = [
        ["Patients told apart by", capitalised(images.patient_rule or "not given")],
        ["Attributes", capitalised(listing(map(spoken, attribute_columns(images.table)), most=30) or "none")],
        ["Model outputs", capitalised(listing(map(spoken, score_columns(images.table)), most=30) or "none")],
        ["System files and folders ignored", f"{images.system_files:,}"],
    ]
    blocks: list[Block] = [Table([], facts), Bullets(images.notices)]
    if len(images.skipped):
        listed = images.skipped[["file", "reason"]].values[:_MOST_LISTED]
        blocks.append(Table(["Not used", "Why"], listed.tolist()))
    if (more := len(images.skipped) - _MOST_LISTED) > 0:
        blocks.append(Text(f"And {more:,} more, which the export lists."))
    return [Section("", blocks)]
