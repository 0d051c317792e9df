"""DICOM studies as cases, where some or all of their images are not there: reports alone, or a sample."""

from dataclasses import replace

import pandas as pd

from ..cases.cases import Cases
from ..cases.merging import merged
from .dicom.header import EXAM, Header
from .images import assemble_images
from .inventory import Other, Scan, headers_frame, records_frame
from .scan import Facts, Seen
from .source import Reading, Source

_NO_PIXELS = Facts("", 0, 0, "", 0, 0, shortcut=False, blank=False)
# The rest of a report's header describes the device, and not the scanner.
_OF_THE_STUDY = ("patient", "date", "age", "sex", "institution")


def assemble_studies(source: Source, reading: Reading) -> Cases:
    """They are read as if each had its images, so that tables, patients and reports work alike."""
    whole = assemble_images(replace(source, scan=_with_stand_ins(source), sampled=False), reading)
    files = whole.table["file"]
    whole = replace(whole, table=whole.table.assign(case=whole.table.get("case", files).fillna(files)))
    found = merged(whole.table.drop(columns="file"), whole.case_numbers(), reading.combine)
    table = found.table[["case", *found.table.columns.drop("case")]]
    records = (
        whole.records.iloc[found.first_rows].drop(columns=records_frame([]).columns).reset_index(drop=True)
    )
    exams = pd.Series(whole.home.pseudonyms(whole.table["case"]), dtype="str").str[-16:]
    exams = whole.records.get(EXAM, exams).astype("str").fillna(exams)
    sample = whole.select(whole.records["picture"] != "")
    return whole.without_pixels(
        table=table,
        records=records.assign(picture=exams.groupby(whole.case_numbers()).min().to_numpy()),
        row_cases=whole.row_cases.map(whole.table["case"].set_axis(files)).fillna(whole.row_cases),
        unit="case",
        sample=sample if len(sample) else None,
    )


def _with_stand_ins(source: Source) -> Scan:
    scan = source.scan
    absent = [each for each in scan.others if not each.header.report]
    seen = {*scan.headers.get("case", ()), *(each.case for each in absent), ""}
    for each in scan.others if source.every_report or not (absent or len(scan.records)) else ():
        if each.case not in seen:
            seen.add(each.case)
            columns = {name: value for name, value in each.header.columns.items() if name in _OF_THE_STUDY}
            absent.append(Other(Seen(each.seen.file, header=Header(columns, each.header.links)), each.case))
    records = records_frame([(each.seen.file, b"", -1, each.seen.file, *_NO_PIXELS) for each in absent])

    def joined(*frames: pd.DataFrame) -> pd.DataFrame:
        return pd.concat([frame for frame in frames if len(frame)] or frames, ignore_index=True)

    return replace(
        scan,
        records=joined(scan.records, records),
        headers=joined(scan.headers, headers_frame(absent)).fillna(""),
    )
