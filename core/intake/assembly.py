"""Join scanned files and table cells into the rows of an ImageSet."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ..cases.accounting import Fate, Skipped
from ..cases.columns import IGNORED, is_score, map_columns, names_the_file
from ..cases.image_set import ImageSet
from ..cases.values import MISSING, read_attribute, read_scores
from ..errors import InputError
from ..home import Home
from ..wording import column_name, count, listing, spoken
from .paths import class_folders, patients_by_pattern
from .scan import Scan
from .tables.dates import read_dates
from .tables.matching import FileIndex, match_rows


@dataclass(frozen=True)
class Reading:
    """The user's answers about how to read a source."""

    columns: dict[str, str] = field(default_factory=dict)
    """Header to meaning, for the headers that are not to be recognised by their spelling."""
    patient_pattern: str | None = None
    one_per_patient: bool = False
    day_first: bool | None = None


@dataclass(frozen=True)
class Source:
    """All that was read from disk. Changing a `Reading` needs nothing more."""

    name: str
    home: Home
    folder: Path
    scan: Scan
    cells: pd.DataFrame | None = None
    table_name: str = ""
    synthetic: bool = False
    scratch: object = None

    def file_index(self) -> FileIndex:
        return FileIndex([*self.scan.records["file"], *(entry.file for entry in self.scan.skipped)])


def column_mapping(source: Source, reading: Reading, index: FileIndex | None = None) -> dict[str, str]:
    """Each header's meaning. Unless chosen, the file column is the one that names the most images."""
    if source.cells is None:
        return {}
    cells, chosen = source.cells, dict(reading.columns)
    try:
        mapping = map_columns(cells.columns, chosen)
        candidates = [header for header in cells if names_the_file(header)]
        if "file" in chosen.values() or len(candidates) == 1:
            return mapping
        index = index or source.file_index()
        free = candidates or [header for header in cells if mapping[header] in (column_name(header), IGNORED)]
        hits = {h: sum(len(index.find(text)) == 1 for text in cells[h].unique()[:200]) for h in free}
        best = max(free, key=lambda header: hits[header], default=None)
        if best and best not in chosen and hits[best] > min(len(cells), len(source.scan.records), 200) / 2:
            chosen |= dict.fromkeys(candidates, IGNORED) | {best: "file"}
        return map_columns(cells.columns, chosen)
    except InputError as error:
        raise InputError(f"{source.table_name}: {error}") from error


def assemble(source: Source, reading: Reading) -> ImageSet:
    records, skipped, notices = source.scan.records, list(source.scan.skipped), list[str]()
    if records.empty:
        first = f" {skipped[0].file}: {skipped[0].reason}" if skipped else ""
        raise InputError(
            f"{source.name} holds no usable image ({count(len(skipped), 'file')} skipped).{first} "
            "Give JPEG, PNG, TIFF, BMP, WebP or DICOM files."
        )
    text, rows = source.scan.headers.copy(), pd.Series(float("nan"), index=records.index)
    lost = pd.DataFrame()
    patient_rule = "DICOM patient ID" if "patient" in text else ""
    if source.cells is None and (named := [h for h in reading.columns if column_name(h) not in text]):
        raise InputError(
            f"{source.name} has no table, so there is no column '{named[0]}'. "
            "Put a CSV or Excel file at the top of the folder, or name one."
        )
    if source.cells is not None:
        joined, rows, lost = _join_table(source, reading, skipped)
        if "patient" in joined:
            patient_rule = "a column of the table"
        for column in joined:  # The table wins over a header, except in its empty cells.
            text[column] = joined[column].mask(joined[column] == "", text.get(column, ""))
        text = text[list(dict.fromkeys([*joined, *text]))]

    patients = text.pop("patient") if "patient" in text else pd.Series("", index=records.index, dtype="str")
    patients = patients.mask(patients.str.lower().isin(set(MISSING) - {"na"}) | _is_placeholder(patients))
    if reading.patient_pattern:
        patients = patients_by_pattern(records["file"], reading.patient_pattern)
        patient_rule = "a pattern in the file path"
    if reading.one_per_patient and patients.nunique() <= 1:
        patients[:] = None  # One ID for a whole set is an anonymiser's placeholder.
    if "label" not in text:
        folders = class_folders(records["file"], patients if patients.notna().all() else None)
        if folders is not None:
            text["label"] = folders
    if reading.one_per_patient:
        patients, patient_rule = _each_a_patient(patients, records, patient_rule, notices, source.home)

    keep = pd.Series(True, index=records.index)
    if source.cells is not None and (rowless := rows.isna()).any():
        keep = ~(rowless & patients.isna() & patients.notna().any())
        reason = f"No row of {source.table_name} matches it, so its patient is unknown. Add a row for it."
        skipped += [Skipped(file, reason, Fate.NO_ROW) for file in records.loc[~keep, "file"]]
        if len(unmatched := records.loc[rowless & keep, "file"]):
            notices.append(
                f"{count(len(unmatched), 'image')} with no row in {source.table_name}, used without "
                f"attributes: {listing(unmatched, most=20)}."
            )

    table = pd.DataFrame({"file": records["file"], "patient": patients})[keep]
    for column in text:
        table[column] = _typed(column, text.loc[keep, column], notices)
    return ImageSet(
        name=source.name,
        home=source.home,
        table=table.reset_index(drop=True),
        left_out=skipped,
        records=records.assign(table_row=rows)[keep].reset_index(drop=True),
        skipped_rows=pd.DataFrame({column: _typed(column, lost[column], []) for column in lost}),
        cells=pd.DataFrame() if source.cells is None else source.cells,
        folder=source.folder,
        patient_rule=patient_rule,
        notices=tuple(notices),
        system_files=source.scan.system_files,
        synthetic=source.synthetic,
        scratch=source.scratch,
    )


def _join_table(
    source: Source, reading: Reading, skipped: list[Skipped]
) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame]:
    """The table's text and its row numbers in the order of the images, and its text for skipped files."""
    assert source.cells is not None
    index = source.file_index()
    mapping = column_mapping(source, reading, index)
    file_header = next((header for header, name in mapping.items() if name == "file"), None)
    if file_header is None:
        raise InputError(
            f"No column of {source.table_name} names the image files; it has {listing(mapping, most=12)}. "
            "Call that column 'file', or choose it in the column mapping."
        )
    matches = match_rows(source.cells, file_header, index, source.table_name)
    files = source.scan.records["file"]
    rows = files.map(matches.row_of_file.get).astype(float)
    if rows.isna().all():
        example = matches.problems[0].reason if matches.problems else "It has no row for a usable image."
        raise InputError(
            f"No row of {source.table_name} matches an image by its column '{file_header}'; the images have "
            f"names such as {files.iloc[0]}. {example}"
        )
    skipped += matches.problems
    lost = {
        entry.file: matches.row_of_file[entry.file] for entry in skipped if entry.file in matches.row_of_file
    }
    names = {header: name for header, name in mapping.items() if name not in (IGNORED, "file")}
    cells = source.cells[list(names)].rename(columns=names)
    if "date" in cells:
        days = read_dates(cells["date"], source=source.table_name, day_first=reading.day_first, required=rows)
        cells["date"] = days.dt.strftime("%Y-%m-%d").astype("str")
    return (
        cells.reindex(rows).fillna("").set_axis(files.index),
        rows,
        cells.loc[list(lost.values())].set_axis(list(lost)),
    )


def _is_placeholder(patients: pd.Series) -> pd.Series:
    """What an anonymiser writes for everyone. It could be a real ID, so it must also have far too many images."""
    images = patients.value_counts()
    suspects = images.index.str.fullmatch(r"(?i)anon\w*|de-?identified|redacted|removed|test|x+|0+|9{3,}")
    usual = images[~suspects].max() if not suspects.all() else float("inf")
    return patients.isin(images.index[suspects & (images > 4 * usual)])


def _each_a_patient(
    patients: pd.Series, records: pd.DataFrame, rule: str, notices: list[str], home: Home
) -> tuple[pd.Series, str]:
    """The user's word covers only the images whose patient the data does not give."""
    unknown, stated = patients.isna(), "each image is a different patient, as stated by the user"
    if patients.dropna().duplicated().any():
        notices.append(f"Some images share a patient according to {rule}, so they are kept together.")
    own = pd.Series(home.pseudonyms([f"image {digest}" for digest in records["digest"]]), index=records.index)
    if unknown.all():
        return own, stated
    return patients.fillna(own), f"{rule}; otherwise {stated}" if unknown.any() else rule


def _typed(column: str, cells: pd.Series, notices: list[str]) -> pd.Series:
    if column == "date":
        return pd.to_datetime(cells, format="%Y-%m-%d").astype("datetime64[s]")
    if is_score(column):
        return read_scores(cells)
    values, doubt = read_attribute(column, cells)
    if doubt:
        notices.append(f"The column '{spoken(column)}' is read as groups, not as numbers: {doubt}.")
    return values
