"""Small pieces of English that messages, screens and reports share."""

import math
import re
import unicodedata
from collections.abc import Iterable

# A hyphen between two words is no sign.
_SIGN = re.compile(r"([+<>≤≥]|(?:^|(?<=[_ ]))-(?=[\d.])|-(?=-*\)?$)|(?<=\w)-(?=[\s/|;,)]))")
PADDED_NUMBER = r"^0*(\d+)(?:\.0)?$"
"""An ID whose zeros a spreadsheet drops or adds."""


def count(number: int, noun: str) -> str:
    plural = re.sub(r"(?<=[^aeiou])y$", "ie", noun) + ("es" if noun.endswith(("ch", "ss")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def listing(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """'a, b and c', or the first few and how many more."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def time_left(seconds: float) -> str:
    """Rounded up, coarsely enough not to flicker."""
    if seconds > 90:
        return f"about {math.ceil(seconds / 60)} minutes left"
    return f"about {10 * math.ceil(seconds / 10)} seconds left" if seconds > 5 else "nearly done"


def column_name(header: str) -> str:
    """'Patient ID', 'PatientID' and 'patient-id' are all `patient_id`."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", "_", unicodedata.normalize("NFC", header))
    return re.sub(r"[\W_]+", "_", spaced.lower()).strip("_")


def spoken(column: str) -> str:
    """A column's name as it reads inside a sentence."""
    return column.replace("_", " ")


def group_name(value: object) -> str:
    """A grade is 2 whether it is held as an integer or as a float."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def without_controls(text: str) -> str:
    """Control characters could move a terminal's cursor or reorder what a page shows."""
    kept = (
        c if c == "\n" or not unicodedata.category(c).startswith("C") else " " * c.isspace() for c in text
    )
    return "".join(kept)


def group_key(value: object) -> str:
    """Equal for two spellings of one group, within a table or across two."""
    return " ".join(unicodedata.normalize("NFC", str(value)).casefold().split())


def first_spellings(values: Iterable[object]) -> dict[object, str]:
    """Each value's group, in the spelling of the first value that belongs to it."""
    first: dict[str, str] = {}
    return {value: first.setdefault(group_key(group_name(value)), group_name(value)) for value in values}


def class_key(label: object) -> str:
    """A label as it stands in a column name: 'No Finding' is no_finding. Signs stay, as in her2+ and her2-."""
    name = unicodedata.normalize("NFKC", group_name(label)).strip().replace("−", "-").replace("–", "-")
    if whole_number := re.fullmatch(r"(-?\d+)(?:[.,]0+)?", name):
        return whole_number[1]
    pieces = _SIGN.split(name)
    return "".join(piece if index % 2 else column_name(piece) for index, piece in enumerate(pieces))
