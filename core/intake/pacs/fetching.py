"""One study from the PACS: every object's header, its reports, and its own images. All in memory, and stripped."""

from collections.abc import Container, Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec
import pydicom
from pydicom.datadict import tag_for_keyword

from ...cases.accounting import Fate, Skipped
from ...cases.pixels.dicom import damage_reported
from ...errors import UnreadableImageError
from ...files import digest_of
from ...home import Home
from ..copies.dicom import bare_picture
from ..dicom.export import cases_of, set_aside
from ..dicom.header import Header, Links, case_keys
from ..dicom.headers import KEYWORDS, header_of
from ..dicom.kinds import kind_and_rank, text
from ..scan import Seen, facts_of
from .client import Json, Pacs, UndeliveredError, first_of
from .query import Query

_TAGS = {f"{tag_for_keyword(keyword):08X}" for keyword in KEYWORDS}
_SERIES, _INSTANCE = "0020000E", "00080018"


class Fetched(NamedTuple):
    seen: Seen
    copy: bytes = b""


def new_objects(
    pacs: Pacs, home: Home, query: Query, study: str, known: Container[str], *, reports_only: bool
) -> Iterator[Fetched]:
    """`known` are the keys of those that were fetched before."""
    key_of = case_keys(home)
    listed = {key_of(first_of(each, _INSTANCE)): each for each in pacs.headers(study)}
    if not listed or "" in listed:
        raise UndeliveredError(f"The PACS at {pacs.server.host} lists a study, but not its objects.")
    if all(key in known for key in listed):
        return

    def retrieved(key: str) -> pydicom.Dataset:
        return pacs.instance(study, first_of(listed[key], _SERIES), first_of(listed[key], _INSTANCE))

    unread = Header({}, Links(study=key_of(study)))
    headers = [
        _header(_summary(each), home, query) or _header(retrieved(key), home, query) or unread
        for key, each in listed.items()
    ]
    for key, header, is_aside in zip(listed, headers, set_aside(headers, cases_of(headers)), strict=True):
        if key in known:
            continue
        links = msgspec.structs.replace(header.links, instance=key)
        if reports_only and links.rank is not None:
            links = msgspec.structs.replace(links, kind=links.kind or Fate.DERIVED, rank=None)
        file = f"{header.columns.get('date', 'undated')}/{key.removeprefix('anon-')}.dcm"
        seen = Seen(file, header=Header(header.columns, links))
        is_wanted = links.rank is not None and not is_aside and query.is_sampled(study)
        yield _read(seen, retrieved(key), home) if is_wanted or links.kind == Fate.REPORT else Fetched(seen)


def _summary(listed: Json) -> pydicom.Dataset | None:
    """None where the server gives too little to tell what the object is, or something malformed."""
    with suppress(UnreadableImageError), damage_reported():
        dataset = pydicom.Dataset.from_json({tag: value for tag, value in listed.items() if tag in _TAGS})
        if "Rows" in dataset or kind_and_rank(dataset)[1] is None:
            return dataset if "SOPClassUID" in dataset else None
    return None


def _header(dataset: pydicom.Dataset | None, home: Home, query: Query) -> Header | None:
    with suppress(UnreadableImageError), damage_reported():
        if dataset is None:
            return None
        header = header_of(dataset, home)
        from_a_scanner = header.links.rank is not None and header.links.kind not in (
            Fate.CAPTURE,
            Fate.DERIVED,
        )
        if from_a_scanner and not query.takes_modality([text(dataset, "Modality")]):
            return Header(
                header.columns, msgspec.structs.replace(header.links, kind=Fate.OTHER_MODALITY, rank=None)
            )
        return header
    return None


def _read(seen: Seen, dataset: pydicom.Dataset, home: Home) -> Fetched:
    try:
        with damage_reported():
            header = header_of(dataset, home)
        if header.report:
            return Fetched(Seen(seen.file, header=header))
        digest = digest_of(copy := bare_picture(dataset, header))
        facts = facts_of(copy, digest)
        return Fetched(
            Seen(seen.file, seen.file.encode(), digest, facts, header), b"" if facts.blank else copy
        )
    except UnreadableImageError as error:
        # The library's own words may quote the header.
        fault = Skipped.unreadable(seen.file, error.cause, ". It is so in the PACS.")
        return Fetched(msgspec.structs.replace(seen, fault=fault))
