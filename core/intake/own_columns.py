"""What the headers and the reports of a set's own files say of each image."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ..cases.accounting import Fate, Skipped
from ..cases.report_items import DEVICE, FOUND, VERSION, ReportItem, missing_items
from ..wording import count, listing
from .dicom.answers import answers_of
from .dicom.header import CASE_LINKS, EXAM, LINKS
from .dicom.items import listed_items
from .inventory import Scan, headers_frame
from .source import Reading, Source


@dataclass(frozen=True)
class OwnColumns:
    text: pd.DataFrame
    """Row for row with the scan's records, as `named_rows` gives a table's."""
    links: pd.DataFrame
    lost: pd.DataFrame
    """The same for each lost image, by file."""
    skipped: list[Skipped]
    items: list[ReportItem]
    notices: list[str]


def own_columns(source: Source, reading: Reading) -> OwnColumns:
    scan, notices = source.scan, list[str]()
    text, items, skipped = (
        scan.headers.mask(scan.headers == ""),
        listed_items(scan.reports, reading.items),
        scan.skipped,
    )
    text, links = text.drop(columns=list(LINKS), errors="ignore"), _links(source, text)
    if reading.items:
        answers = answers_of(scan.reports, reading.items, reading.combine)
        cases = text.get("case", pd.Series(index=text.index, dtype="str"))
        text = text.join(answers.reindex(cases).set_axis(text.index))
        # A pull also fetches reports that may belong to the next month, or to studies that it does not ask for.
        skipped = skipped if source.pulled else _with_reports_alone(scan, set(answers.index) - set(cases))
        answered = answers.drop(columns=VERSION, errors="ignore").dropna(how="all").index
        notices += _about_answers(items, reading, cases[~cases.isin(answered)].nunique())
    elif items:
        notices.append("Its structured reports give no results until you say what their items mean.")
    if reading.one_per_patient and "case" in text and text["case"].nunique() == 1 < text["case"].count():
        text = text.drop(columns="case")  # A converter has put all images into one study.
    lost = [each for each in scan.others if each.is_lost]
    columns = headers_frame(lost).set_axis([each.seen.file for each in lost])
    columns = columns.mask(columns == "").drop(columns=[*LINKS, "patient"], errors="ignore")
    return OwnColumns(text, links, columns, list(skipped), items, notices)


def _links(source: Source, text: pd.DataFrame) -> pd.DataFrame:
    """Also the exam: the same with or without its images or its report, so that a plan counts it once."""
    links = text[text.columns.intersection(LINKS)]
    if links.columns.intersection(CASE_LINKS).empty:
        return links
    known = text.reindex(columns=[*LINKS, "date"]).astype("str")
    exams = (
        known["accession_key"].fillna(known["study_key"])
        + known["patient_key"].fillna("")
        + known["date"].fillna("")
    )
    pseudonym = source.home.pseudonymiser()
    return links.assign(**{EXAM: exams.map(lambda exam: pseudonym(f"exam {exam}")[-16:], na_action="ignore")})


def _about_answers(items: list[ReportItem], reading: Reading, unanswered: int) -> Iterator[str]:
    if unanswered:
        yield f"The reports give no result for {count(unanswered, 'case')}."
    if missing := missing_items(items, reading.items):
        yield f"No report has the chosen {listing(map(repr, missing), last='or')}."
    if unanswered and (
        named := [each.name for each in items if each.likely_meaning == FOUND and not each.meaning]
    ):
        yield f"If the device names only what it finds, give '{named[0]}' the meaning 'found'."
    if unanswered and DEVICE in reading.items.values():
        devices = {each.name for each in items if each.meaning == DEVICE}
        if others := {name for each in items if each.meaning for name in each.authors} - devices:
            yield f"Reports with these items were not taken for the device's: {listing(map(repr, sorted(others)))}."


def _with_reports_alone(scan: Scan, cases: set[str]) -> list[Skipped]:
    """An answer is lost to a set of images if its case has none."""
    alone = {each.seen.file for each in scan.others if each.header.report and each.case in cases}
    reason = (
        "A report whose images are not in the set, so its result is not used. Add them, or the reports alone."
    )
    return [
        Skipped(each.file, reason, Fate.REPORT_ALONE) if each.file in alone else each for each in scan.skipped
    ]
