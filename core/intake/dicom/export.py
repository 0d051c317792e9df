"""Which case each object of an export belongs to, and which pictures only stand beside a study's own."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date
from itertools import compress

from ...cases.limits import DAYS_OF_A_CASE
from .header import Header

type Study = tuple[str, str]
"""The patient, and the study's UID or else its accession number. An anonymiser may give all files one UID."""


def cases_of(headers: Sequence[Header]) -> list[str]:
    """The accession number, or else the study. Empty for an object that names neither."""
    studies = _studies(headers)
    accessions: dict[Study, str] = {}
    for place in _own_images_first(headers):
        if headers[place].links.accession:
            accessions.setdefault(studies[place], headers[place].links.accession)
    patients, days = defaultdict[str, set[str]](set), defaultdict[str, set[int]](set)
    for study, header in zip(studies, headers, strict=True):
        if accession := accessions.get(study):
            patients[accession] |= {study[0]} - {""}
            days[accession] |= _days(header)

    def is_one_case(accession: str) -> bool:
        """Two hospitals may use one number, and an anonymiser one for all."""
        span = max(days[accession], default=0) - min(days[accession], default=0)
        return len(patients[accession]) <= 1 and span <= DAYS_OF_A_CASE

    names = {study: accession for study, accession in accessions.items() if is_one_case(accession)}
    return [names.get(study, study[1]) for study in studies]


def _days(header: Header) -> set[int]:
    """Only of a picture from the scanner: a device's answer may bear the day on which it ran."""
    is_dated = "date" in header.columns and header.links.rank is not None and not header.links.images
    return {date.fromisoformat(header.columns["date"]).toordinal()} if is_dated else set()


def _own_images_first(headers: Sequence[Header]) -> list[int]:
    ranks = [float("inf") if each.links.rank is None else each.links.rank for each in headers]
    return sorted(range(len(headers)), key=ranks.__getitem__)


def _studies(headers: Sequence[Header]) -> list[Study]:
    """A device may open a study of its own for its answer, or leave out the patient. It then joins its images."""
    studies = [
        (each.columns.get("patient", ""), each.links.study or each.links.accession) for each in headers
    ]
    scanned = [
        place for place, each in enumerate(headers) if each.links.rank is not None and not each.links.images
    ]
    with_images = {studies[place] for place in scanned}

    def index(key: Callable[[Header], Hashable]) -> dict[Hashable, Study]:
        found = defaultdict(set)
        for place in scanned:
            found[key(headers[place])].add(studies[place])
        return {name: own.pop() for name, own in found.items() if name and len(own) == 1}

    by_instance, by_study = index(lambda each: each.links.instance), index(lambda each: each.links.study)
    by_accession = index(lambda each: each.links.accession and (each.links.patient, each.links.accession))

    def joined(header: Header, own: Study) -> Study:
        links = header.links
        found: Iterable[Study | None] = (
            by_study.get(links.study),
            by_accession.get((links.patient, links.accession)),
            *map(by_instance.get, links.images),
        )
        return own if own in with_images and own[1] else next(filter(None, found), own)

    return list(map(joined, headers, studies))


def set_aside(headers: Sequence[Header], cases: Sequence[str]) -> list[bool]:
    """For each object, whether it is a picture that is not its case's own image."""
    groups = [case and (each.columns.get("patient"), case) for each, case in zip(headers, cases, strict=True)]
    sources = [(each.links.origin, each.links.kind) for each in headers]
    present, best = {each.links.instance for each in headers} - {""}, dict[Hashable, tuple[int, bool]]()
    for group, source, links in zip(groups, sources, (each.links for each in headers), strict=True):
        if group and links.rank is not None:
            # Of two sources of captures that are otherwise alike, one may work from the other's pictures.
            rank = links.rank, not present.isdisjoint(links.images)
            for key in (group, (group, source)):
                best[key] = min(rank, best.get(key, rank))
    beside = [
        (group, source) in best and best[group, source] > best[group]
        for group, source in zip(groups, sources, strict=True)
    ]
    # A device's capture stays one where its study's images are missing. A camera's never stands beside another.
    written, aside = Counter(sources), Counter(compress(sources, beside))
    return [
        is_beside or 2 * aside[source] >= written[source]
        for source, is_beside in zip(sources, beside, strict=True)
    ]
