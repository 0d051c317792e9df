"""From what each file is, to what a set holds: its images, its reports, and all that is left out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec
import pandas as pd

from ..cases.accounting import Fate, Skipped
from ..cases.pixels.levels import with_shared_range
from .dicom.export import cases_of, set_aside
from .dicom.header import LINKS, Header, Links
from .scan import Facts, Seen

_NO_HEADER = Header({}, Links())
_ASIDE = "Set aside: {}, and not one of its study's own images."
_REASONS = {
    Fate.CAPTURE: _ASIDE.format("a secondary capture"),
    Fate.DERIVED: _ASIDE.format("a derived picture"),
    Fate.LOCALISER: _ASIDE.format("a localiser"),
    Fate.FOR_PROCESSING: _ASIDE.format("an image for processing"),
    Fate.OTHER_MODALITY: "Set aside: an image of a modality that was not asked for.",
    Fate.REPORT: "A structured report. Its coded and numeric items were read.",
    Fate.PRESENTATION_STATE: "A presentation state, which tells a viewer how to show an image.",
    Fate.KEY_OBJECT: "A key object selection, which points at images.",
    Fate.DIRECTORY: "A DICOM directory, which lists the files.",
    Fate.OTHER_OBJECT: "A DICOM object that is no image, such as a PDF or a waveform.",
}


class Other(msgspec.Struct, frozen=True):
    """A DICOM object whose header counts, though it is none of the set's images."""

    seen: Seen
    case: str

    @property
    def header(self) -> Header:
        return self.seen.header or _NO_HEADER

    @property
    def is_lost(self) -> bool:
        """An image that is blank or unreadable."""
        return bool(self.seen.facts or self.seen.fault)

    @property
    def is_unfetched(self) -> bool:
        return not (self.is_lost or self.header.report)


@dataclass(frozen=True)
class Scan:
    records: pd.DataFrame
    """A row for each usable image: file, path, frame, digest and its `Facts`."""
    headers: pd.DataFrame
    """Columns that the files themselves carry, as text, row for row with `records`."""
    skipped: list[Skipped]
    system_files: int = 0
    others: list[Other] = field(default_factory=list)
    """Reports, lost images, and images that were not fetched."""

    @property
    def reports(self) -> list[tuple[str, Header]]:
        return [(each.case, each.header) for each in self.others if each.header.report]


def records_frame(rows: list[tuple]) -> pd.DataFrame:
    """From (file, path, frame, digest, *facts) tuples."""
    frame = pd.DataFrame(rows, columns=["file", "path", "frame", "digest", *Facts._fields])
    return with_shared_range(frame.drop(columns="blank").astype({"low": float, "high": float}))


def headers_frame(objects: Sequence[Other]) -> pd.DataFrame:
    def row(each: Other) -> dict[str, str]:
        links = each.header.links
        keys = zip(LINKS, (links.accession, links.study, links.patient), strict=True)
        return {
            name: value for name, value in (("case", each.case), *each.header.columns.items(), *keys) if value
        }

    return pd.DataFrame(list(map(row, objects)), index=range(len(objects)), dtype="str").fillna("")


def inventory(found: Sequence[Seen], left_out: Sequence[Skipped] = (), system_files: int = 0) -> Scan:
    headers = [each.header for each in found if each.header]
    cases = cases_of(headers)
    placed = zip(cases, set_aside(headers, cases), strict=True)
    skipped, rows, images, others = list(left_out), [], list[Other](), list[Other]()
    first_with_digest: dict[str, str] = {}
    for seen in found:
        case, is_aside = next(placed) if seen.header else ("", False)
        own, file = Other(seen, case), seen.file
        links, original = own.header.links, first_with_digest.get(seen.digest)
        instance = f"{links.instance} {seen.facts.picture}" if links.instance and seen.facts else file
        if original and not is_aside:
            skipped.append(Skipped(file, f"Duplicate of {original}, byte for byte.", Fate.DUPLICATE))
        elif resent := first_with_digest.get(instance):
            skipped.append(
                Skipped(file, f"Duplicate of {resent}: the same image, sent again.", Fate.DUPLICATE)
            )
        elif is_aside or (links.rank is None and not seen.fault):
            skipped.append(Skipped(file, _REASONS[Fate(links.kind)], links.kind))
            others += [own] if own.header.report else []
        elif seen.facts and not seen.facts.blank:
            first_with_digest[seen.digest] = first_with_digest[instance] = file
            rows.append((file, seen.path, -1, seen.digest, *seen.facts))
            images.append(own)
        else:
            blank = Skipped(
                file, "Blank: every pixel is black or every pixel is white. Check the export.", Fate.BLANK
            )
            skipped += [seen.fault or blank] if own.is_lost else []
            others += [own] if seen.header and links.rank is not None else []
    return Scan(records_frame(rows), headers_frame(images), skipped, system_files, others)


def with_reports(scan: Scan, reports: Sequence[Other]) -> Scan:
    """That came after the set was stored."""
    listed = [Skipped(each.seen.file, _REASONS[Fate.REPORT], Fate.REPORT) for each in reports]
    return replace(scan, skipped=[*scan.skipped, *listed], others=[*scan.others, *reports])


def directory(file: str) -> Skipped:
    return Skipped(file, _REASONS[Fate.DIRECTORY], Fate.DIRECTORY)
