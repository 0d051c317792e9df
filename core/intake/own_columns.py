"""What the headers and the reports of a set's own files say of each image."""

from dataclasses import dataclass

import pandas as pd

from ..cases.accounting import Fate, Skipped
from ..cases.report_items import ReportItem, missing_items
from ..wording import count, listing
from .dicom.answers import answers_of, listed_items
from .dicom.header import LINKS
from .inventory import Scan, headers_frame
from .source import Reading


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


def own_columns(scan: Scan, reading: Reading) -> OwnColumns:
    text, reports = scan.headers.mask(scan.headers == ""), scan.reports
    links = text[text.columns.intersection(LINKS)]
    text, items, skipped, notices = (
        text.drop(columns=links.columns),
        listed_items(reports, reading.items),
        scan.skipped,
        [],
    )
    if reading.items:
        answers = answers_of(reports, reading.items, reading.combine)
        cases = text.get("case", pd.Series(index=text.index, dtype="str"))
        text = text.join(answers.reindex(cases).set_axis(text.index))
        skipped = _with_reports_alone(scan, set(answers.index) - set(cases))
        if silent := cases[~cases.isin(answers.index)].nunique():
            notices.append(
                f"No report with a result was found for {count(silent, 'case')}, which count as without one."
            )
        if missing := missing_items(items, reading.items):
            notices.append(f"No report holds the chosen item {listing(map(repr, missing), last='or')}.")
    elif items:
        notices.append("Its structured reports give no results until you say what their items mean.")
    if reading.one_per_patient and "case" in text and text["case"].nunique() == 1 < text["case"].count():
        text = text.drop(columns="case")  # A converter has put all images into one study.
    lost = [each for each in scan.others if each.is_lost]
    columns = headers_frame(lost).set_axis([each.seen.file for each in lost])
    columns = columns.mask(columns == "").drop(columns=[*LINKS, "patient"], errors="ignore")
    return OwnColumns(text, links, columns, list(skipped), items, notices)


def _with_reports_alone(scan: Scan, cases: set[str]) -> list[Skipped]:
    """An answer is lost to a set of images if its case has none."""
    alone = {each.seen.file for each in scan.others if each.header.report and each.case in cases}
    reason = (
        "A report whose images are not in the set, so its result is not used. Add them, or the reports alone."
    )
    return [
        Skipped(each.file, reason, Fate.REPORT_ALONE) if each.file in alone else each for each in scan.skipped
    ]
