"""A structured report's coded and numeric items, from TID 1500 or from any other content tree. No free text."""

import re
from collections.abc import Callable, Iterator

import pydicom
from highdicom.sr import CodedConcept
from pydicom.dataelem import RawDataElement

from .header import CODE, HEADING, NUMBER, VERSION, Item, Report
from .kinds import text

_IMAGE_LIBRARY = "111028"
# The parts of every TID 1500 report, which say nothing of a case.
_FRAME = {"125007", "126010", "C0034375", "121049", "121046", "121058"}
_NUMBERED_VERSION = re.compile(
    r"(?<![\w.])[vV]?\d{1,4}(\.\d{1,4}){1,3}(-?(alpha|beta|rc|[a-z])\d{0,3})?(?![\w.])"
)
_WHOLE_VERSION = re.compile(r"[vV]?\d{1,3}")
_UNDEFINED_LENGTH = 0xFFFFFFFF

type Place = tuple[int, ...]


def read_report(dataset: pydicom.Dataset, key: Callable[[str], str]) -> tuple[Report, list[str]]:
    """Also the images that it is about. `key` hashes a UID."""
    tree = dataset.get_item("ContentSequence")
    if isinstance(tree, RawDataElement) and len(tree.value or b"") < tree.length != _UNDEFINED_LENGTH:
        raise ValueError("its content ends early")
    nodes = list(_nodes(dataset, ()))
    items = [item for place, name, node in nodes if name and (item := _item(place, name, node))]
    parents = {item.place[:-1] for item in items if item.kind != VERSION}
    items += [
        Item(place, "Heading", "", HEADING, name.meaning)
        for place, name, _ in nodes
        if name and place in parents
    ]
    if version := _version_in(text(dataset, "SoftwareVersions")):
        items.append(Item((), "Software version in the header", "", VERSION, version))
    shown = [each for *_, node in nodes for each in node.get("ReferencedSOPSequence") or ()]
    images = shown or _referenced(dataset, "CurrentRequestedProcedureEvidenceSequence")

    def keys(references: list[pydicom.Dataset]) -> list[str]:
        return sorted({key(text(each, "ReferencedSOPInstanceUID")) for each in references} - {""})

    written = text(dataset, "ContentDate") + text(dataset, "ContentTime")
    return Report(items, written, keys(_referenced(dataset, "PredecessorDocumentsSequence"))), keys(images)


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


def _item(place: Place, name: CodedConcept, node: pydicom.Dataset) -> Item | None:
    about, kind = (place, name.meaning, f"{name.scheme_designator}:{name.value}"), node.get("ValueType")
    names_a_version = "version" in name.meaning.lower()
    if kind == "TEXT" and names_a_version:  # TID 4019 has no other place for it.
        return Item(*about, VERSION, version) if (version := _version_in(text(node, "TextValue"))) else None
    # The context describes the patient and the observer.
    if node.get("RelationshipType") == "HAS OBS CONTEXT" and not names_a_version:
        return None
    if kind == "CODE" and (value := _concept(node, "ConceptCodeSequence")):
        return Item(*about, CODE, value.meaning)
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


def _version_in(written: str) -> str:
    """Only the number, so that no other words are kept."""
    found = _WHOLE_VERSION.fullmatch(written) or _NUMBERED_VERSION.search(written)
    return found[0] if found else ""


def _referenced(dataset: pydicom.Dataset, keyword: str) -> list[pydicom.Dataset]:
    return [
        instance
        for study in dataset.get(keyword) or ()
        for series in study.get("ReferencedSeriesSequence") or ()
        for instance in series.get("ReferencedSOPSequence") or ()
    ]
