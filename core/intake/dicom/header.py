"""All that is kept of a DICOM object besides its pixels. Every ID in it is a keyed hash."""

import re
from collections.abc import Callable

import msgspec

from ...home import Home, is_pseudonym
from ...wording import PADDED_NUMBER

NUMBER, CODE, HEADING, VERSION = "number", "code", "heading", "version"
CASE_LINKS = ("accession_key", "study_key")
LINKS = (*CASE_LINKS, "patient_key")
"""Columns of a set's records: the hashes by which a table's IDs find a case."""
EXAM = "exam"
"""And the column by which a plan knows a study."""


class Item(msgspec.Struct, frozen=True, array_like=True):
    """A coded or numeric statement of a structured report."""

    place: tuple[int, ...]
    """Its position at each level of the report's tree."""
    name: str
    code: str
    kind: str
    value: str


class Report(msgspec.Struct, frozen=True):
    items: list[Item]
    written: str
    """Its date and time, as text that sorts."""
    replaces: list[str]


class Links(msgspec.Struct, frozen=True, omit_defaults=True):
    """What ties an object to others. The workspace's copy of an image holds this in place of its IDs."""

    instance: str = ""
    study: str = ""
    accession: str = ""
    patient: str = ""
    """Of the patient's ID alone."""
    issuer: str = ""
    images: list[str] = []
    """Those that it was made from, or is about."""
    origin: str = ""
    """The same for the objects of one kind that one program writes."""
    kind: str = ""
    """Its `Fate` beside a study's own images. Empty for one of those."""
    rank: int | None = 0
    """How far it is from a study's own image. None if it is no picture."""


class Header(msgspec.Struct, frozen=True, omit_defaults=True):
    columns: dict[str, str]
    links: Links
    report: Report | None = None


def case_keys(home: Home) -> Callable[[str], str]:
    """Hashes an accession number or a UID alike, whether a header or a spreadsheet gives it."""
    pseudonym = home.pseudonymiser()

    def key(identifier: str) -> str:
        if not (text := identifier.strip()) or is_pseudonym(text):
            return text
        return pseudonym("case " + re.sub(PADDED_NUMBER, r"\1", text.lower()))

    return key
