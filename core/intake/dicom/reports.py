"""A structured report's coded and numeric items, from TID 1500 or from any other content tree. No free text."""

import re
from collections.abc import Callable, Iterator

import pydicom
from highdicom.sr import CodedConcept
from pydicom.dataelem import RawDataElement

from ...cases.label_words import is_common_word
from ...wording import class_key
from .header import CODE, HEADING, NUMBER, VERSION, Item, Report
from .kinds import text

_IMAGE_LIBRARY = "111028"
# The parts of every TID 1500 report, which say nothing of a case.
_FRAME = {"125007", "126010", "C0034375", "121049", "121046", "121058"}
_NUMBERED_VERSION = re.compile(
    r"(?<![\w.])[vV]?\d{1,4}(\.\d{1,4}){1,3}(-?(alpha|beta|rc|[a-z])\d{0,3})?(?![\w.])"
)
_ONE_WORD_WITH_A_DIGIT = re.compile(r"(?=.*\d)[\w.+-]{1,24}")
_ABOUT_A_PERSON = re.compile(
    r"observer|birth|\b(name|mrn)\b|\b(patient|subject|accession)\W.*\b(id|number|identifier)\b"
)
# A device may write these SNOMED CT codes in any language.
_PLAIN_ANSWERS = {
    **{
        "52101004": "Present",
        "2667000": "Absent",
        "272519000": "Absent",
        "10828004": "Positive",
        "260385009": "Negative",
    },
    **{"373066001": "Yes", "373067005": "No", "263654008": "Abnormal", "17621005": "Normal"},
}
_UNDEFINED_LENGTH = 0xFFFFFFFF

type Place = tuple[int, ...]


def read_report(dataset: pydicom.Dataset, key: Callable[[str], str]) -> tuple[Report, list[str]]:
    """Also the images that it is about. `key` hashes a UID."""
    tree = dataset.get_item("ContentSequence")
    if isinstance(tree, RawDataElement) and len(tree.value or b"") < tree.length != _UNDEFINED_LENGTH:
        raise ValueError("its content ends early")
    nodes = list(_nodes(dataset, ()))
    items = [item for place, name, node in nodes if name and (item := _item(place, name, node, key))]
    parents = {item.place[:-1] for item in items if item.kind != VERSION}
    items += [
        Item(place, "Heading", "", HEADING, name.meaning)
        for place, name, _ in nodes
        if name and place in parents
    ]
    if version := _version_in(text(dataset, "SoftwareVersions"), key):
        items.append(Item((), "Software version in the header", "", VERSION, version))
    shown = [each for *_, node in nodes for each in node.get("ReferencedSOPSequence") or ()]
    images = shown or _referenced(dataset, "CurrentRequestedProcedureEvidenceSequence")

    def keys(references: list[pydicom.Dataset]) -> list[str]:
        return sorted({key(text(each, "ReferencedSOPInstanceUID")) for each in references} - {""})

    written = text(dataset, "ContentDate") + text(dataset, "ContentTime")
    return Report(
        _without_identifiers(items, dataset),
        written,
        keys(_referenced(dataset, "PredecessorDocumentsSequence")),
    ), keys(images)


def _nodes(
    parent: pydicom.Dataset, place: Place
) -> Iterator[tuple[Place, CodedConcept | None, pydicom.Dataset]]:
    """Each with its name, unless that is only a part of the template."""
    for number, node in enumerate(parent.get("ContentSequence") or ()):
        code = name.value if (name := _concept(node)) else ""
        if code != _IMAGE_LIBRARY:
            yield (*place, number), None if code in _FRAME else name, node
            yield from _nodes(node, (*place, number))


def _concept(node: pydicom.Dataset, keyword: str = "ConceptNameCodeSequence") -> CodedConcept | None:
    try:
        return CodedConcept.from_dataset(node[keyword][0], copy=False)
    except (KeyError, IndexError, AttributeError):  # It has none, or one without a code or a meaning.
        return None


def _item(place: Place, name: CodedConcept, node: pydicom.Dataset, key: Callable[[str], str]) -> Item | None:
    about, kind = (place, name.meaning, f"{name.scheme_designator}:{name.value}"), node.get("ValueType")
    names_a_version = "version" in name.meaning.lower()
    if kind == "TEXT" and names_a_version:  # TID 4019 has no other place for it.
        return (
            Item(*about, VERSION, version) if (version := _version_in(text(node, "TextValue"), key)) else None
        )
    # The context describes the patient and the observer.
    if node.get("RelationshipType") == "HAS OBS CONTEXT" and not names_a_version:
        return None
    if kind == "CODE" and (value := _concept(node, "ConceptCodeSequence")):
        return Item(*about, CODE, _PLAIN_ANSWERS.get(value.value, value.meaning))
    if kind == "TEXT" and is_common_word(class_key(word := text(node, "TextValue"))) and word:
        return Item(*about, CODE, word)  # Such as POSITIVE, which is an answer and no free text.
    return Item(*about, NUMBER, _number(node)) if kind == "NUM" else None


def _number(node: pydicom.Dataset) -> str:
    """Empty where the device gives none, as after a failure. A percentage keeps its sign."""
    measured = next(iter(node.get("MeasuredValueSequence") or ()), pydicom.Dataset())
    unit = _concept(measured, "MeasurementUnitsCodeSequence")  # highdicom's item would insist on one.
    try:
        number = float(text(measured, "FloatingPointValue") or text(measured, "NumericValue"))
    except ValueError:
        return ""
    return f"{number:.15g}" + ("%" if unit and unit.value == "%" else "")


def _version_in(written: str, key: Callable[[str], str]) -> str:
    """Only its numbers, so that no other words are kept. Without any, a hash still shows that it changed."""
    if not written or _ONE_WORD_WITH_A_DIGIT.fullmatch(written):
        return written
    return (
        " + ".join(found[0] for found in _NUMBERED_VERSION.finditer(written))
        or f"unnamed {key(written)[-6:]}"
    )


def _without_identifiers(items: list[Item], dataset: pydicom.Dataset) -> list[Item]:
    """A code's meaning is text too, and some programs write the patient into it."""
    numbers = [
        each
        for keyword in ("PatientID", "AccessionNumber")
        if len(each := text(dataset, keyword).lower()) > 4
    ]
    names = set(re.findall(r"\w{3,}", text(dataset, "PatientName").lower()))

    def identifies(item: Item) -> bool:
        words = re.findall(r"\w+", item.value.lower())
        named = item.kind == HEADING and len(words) > 1 and not names.isdisjoint(words)
        quoted = item.kind != NUMBER and any(each in f"{item.name} {item.value}".lower() for each in numbers)
        return named or quoted or bool(_ABOUT_A_PERSON.search(item.name.lower()))

    return [item for item in items if not identifies(item)]


def _referenced(dataset: pydicom.Dataset, keyword: str) -> list[pydicom.Dataset]:
    return [
        instance
        for study in dataset.get(keyword) or ()
        for series in study.get("ReferencedSeriesSequence") or ()
        for instance in series.get("ReferencedSOPSequence") or ()
    ]
