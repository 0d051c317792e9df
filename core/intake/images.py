"""Join scanned files and table cells into the rows of a set."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..cases.accounting import Fate, Skipped
from ..cases.columns import ColumnPart, part_columns
from ..cases.image_set import ImageSet
from ..cases.merging import merged, rule_in_words
from ..errors import InputError
from ..wording import column_name, count, listing
from .own_columns import own_columns
from .paths import FOLDER, class_folders
from .patients import FROM_THE_TABLE, each_a_patient, patients_of
from .source import Reading, Source
from .tables.matching import match_rows
from .tables.roles import ColumnQuestionError, Roles, candidates, file_index, roles_of
from .tables.rows import named_rows, typed


def assemble_images(source: Source, reading: Reading) -> ImageSet:
    records, skipped = source.scan.records, source.scan.skipped
    if records.empty:
        first = f" {skipped[0].file}: {skipped[0].reason}" if skipped else ""
        raise InputError(
            f"{source.name} holds no usable image ({count(len(skipped), 'file')} skipped).{first} "
            "Give JPEG, PNG, TIFF, BMP, WebP or DICOM files."
        )
    own = own_columns(source, reading)
    text, skipped, notices = own.text, own.skipped, [*own.notices, *_clipped(records)]
    patient_rule = "DICOM patient ID" if "patient" in text else ""
    if source.cells is None and (
        named := [h for h in reading.columns if column_name(h) not in (*text, FOLDER)]
    ):
        raise InputError(
            f"{source.name} has no table, so there is no column '{named[0]}'. "
            "Put a CSV or Excel file at the top of the folder, or name one."
        )
    described = _Described() if source.cells is None else _described(source, reading, skipped, notices)
    joined = described.by_file.reindex(records["file"]).set_axis(records.index)
    rows = records["file"].map(described.first_rows).astype(float)
    if "patient" in joined:
        patient_rule = FROM_THE_TABLE
    # The table wins over a header, except in its empty cells.
    text = joined.assign(
        **{name: joined[name].fillna(text[name]) if name in joined else text[name] for name in text}
    )

    written = (
        text.pop("patient").fillna("")
        if "patient" in text
        else pd.Series("", index=records.index, dtype="str")
    )
    patients, patient_rule = patients_of(written, patient_rule, records["file"], reading)
    from_folders = []
    if not part_columns("label", text):
        chosen = {column_name(header): name for header, name in reading.columns.items()}.get(FOLDER)
        known = patients if patients.notna().all() else None
        folders = class_folders(records["file"], known, sure=source.settled or chosen == "label")
        if folders is not None and chosen in (None, "label"):
            text["label"] = folders
            from_folders.append(
                ColumnPart(FOLDER, "label", "No column is the label, and the folders look like classes")
            )
    assumed = patients.isna()
    if reading.one_per_patient:
        units = (
            ("image " + records["digest"]).mask(text["case"].notna(), "case " + text["case"])
            if "case" in text
            else "image " + records["digest"]
        )
        units = pd.Series(source.home.pseudonyms(units), index=records.index)
        patients, patient_rule = each_a_patient(
            patients, patient_rule, units, "case" if "case" in text else "image", notices
        )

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

    table = pd.DataFrame({"file": records["file"], "patient": patients})[keep].join(
        typed(text[keep], notices)
    )
    return ImageSet(
        name=source.name,
        home=source.home,
        table=table.reset_index(drop=True),
        left_out=skipped,
        records=records.assign(table_row=rows, patient_assumed=assumed, **own.links)[keep].reset_index(
            drop=True
        ),
        skipped_rows=typed(
            described.by_file[described.by_file.index.isin([each.file for each in skipped])].combine_first(
                own.lost
            ),
            [],
        ),
        cells=pd.DataFrame() if source.cells is None else source.cells,
        row_cases=described.files,
        combine=reading.combine,
        merging=described.merging,
        parts=[*described.roles.parts, *from_folders],
        candidates=candidates(source, described.roles, [*text, *(["patient"] if patient_rule else [])]),
        folder=source.folder,
        patient_rule=patient_rule,
        notices=tuple(notices),
        system_files=source.scan.system_files,
        synthetic=source.synthetic,
        scratch=source.scratch,
        report_items=own.items,
    )


def _clipped(records: pd.DataFrame) -> list[str]:
    if (files := records["file"][records["clipped"]] if "clipped" in records else pd.Series()).empty:
        return []
    return [
        f"{count(len(files), 'image')} with far higher values than the rest of the set, cut off at its white: "
        f"{listing(files, most=20)}."
    ]


@dataclass(frozen=True)
class _Described:
    """What the table says of each file that it names, whether or not that file is there."""

    by_file: pd.DataFrame = field(default_factory=pd.DataFrame)
    first_rows: dict[str, int] = field(default_factory=dict)
    files: pd.Series = field(default_factory=pd.Series)
    """By row number."""
    merging: tuple[str, ...] = ()
    roles: Roles = field(default_factory=lambda: Roles({}, {}))


def _described(source: Source, reading: Reading, skipped: list[Skipped], notices: list[str]) -> _Described:
    assert source.cells is not None
    index, cells = file_index(source), source.cells
    roles = roles_of(source, reading, index)
    if not roles.files:
        raise InputError(
            f"No column of {source.table_name} names the image files; it has {listing(roles.names, most=12)}. "
            "Call that column 'file', or choose it in the column mapping."
        )
    # With a column for each eye, a blank only says that one eye has no image.
    columns = [cells[h][cells[h] != ""] if len(roles.files) > 1 else cells[h] for h in roles.files]
    files, problems = match_rows(pd.concat(columns), index, source.table_name, by_start=roles.by_start)
    present = files[files.isin(source.scan.records["file"])]
    _check_match(source, reading, roles, present, problems)
    rows = named_rows(source, roles, reading, present.index, notices).loc[files.index]
    found = merged(rows, files.to_numpy(), reading.combine)
    first = files.iloc[found.first_rows]
    torn = found.differing.get("patient", np.zeros(len(first), dtype=bool))
    reason = f"Ambiguous: rows of {source.table_name} give it different patients. Keep one of them."
    skipped += [*problems, *(Skipped(file, reason, Fate.AMBIGUOUS) for file in first[torn])]
    return _Described(
        found.table.set_axis(first.to_numpy())[~torn],
        dict(zip(first[~torn], first.index[~torn], strict=True)),
        files,
        tuple(rule_in_words(found, len(rows), "image", reading.combine)),
        roles,
    )


def _check_match(
    source: Source, reading: Reading, roles: Roles, present: pd.Series, problems: list[Skipped]
) -> None:
    """A table may cover few of the images, or list many more. Both at once suggest that it is another set's."""
    assert source.cells is not None
    images, header = source.scan.records["file"], roles.files[0]
    if present.empty:
        example = problems[0].reason if problems else "It has no row for a usable image."
        raise InputError(
            f"No row of {source.table_name} matches an image by its column '{header}'; the images have "
            f"names such as {images.iloc[0]}. {example}"
        )
    few = present.nunique() < len(images) / 2 and present.index.nunique() < len(source.cells) / 2
    if few and not (source.settled or "file" in reading.columns.values()):
        raise ColumnQuestionError(
            f"Only {present.nunique():,} of the {count(len(images), 'image')} match one of the "
            f"{count(len(source.cells), 'row')} of {source.table_name}. Is it the right table? If not, replace it.",
            {"Yes, use it": dict.fromkeys(roles.files, "file")},
        )
