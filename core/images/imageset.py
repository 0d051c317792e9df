"""A set of images with their table. Pixels stay on disk until asked for."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..labels import tidied
from ..privacy import private_rows
from ..wording import column_name, count, listing
from ..workspace import pseudonyms
from .accounting import Accounting, Fate, skipped_frame
from .corruptions import Corruption
from .groups import patients_or_files, private_groups, rows_where
from .original import Original
from .scan import digest_of, on_one_path
from .values import read_attribute

PATIENT_CHOICES = (
    "Name the patient column (--patient), give a file-name or subfolder pattern (--patient-pattern), or "
    "state that each image is a different patient (--one-per-patient). In the dashboard, these choices "
    "are under Image sets."
)


@dataclass(frozen=True, eq=False)
class ImageSet:
    name: str
    table: pd.DataFrame = field(repr=False)
    """A row an image: file, patient, then the user's columns."""
    skipped: pd.DataFrame = field(repr=False)
    """A row for each file or table row that is not in the set: file, reason, kind."""
    records: pd.DataFrame = field(repr=False)
    """Row for row with `table`: where each image is, its hashes, size and grey-level range."""
    folder: Path = field(repr=False)
    skipped_rows: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """What the table says of skipped files, by file, so that a subset knows its own losses."""
    cells: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """The user's table as text, by row number."""
    patient_rule: str = ""
    """How patients were told apart, in words that hold no identifier."""
    notices: tuple[str, ...] = field(default=(), repr=False)
    """Things to check. They may name files, so they stay out of the history."""
    system_files: int = 0
    synthetic: bool = False
    model: dict[str, str] = field(default_factory=dict, repr=False)
    """Where the score columns came from, if not from the user's table."""
    corruption: Corruption | None = None
    """Applied to every picture on its way to a network."""
    scratch: object = field(default=None, repr=False)
    """Keeps an unpacked archive on disk for as long as the set or a selection from it lives."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def labelled(self) -> np.ndarray:
        """A mask of the images that have a true label."""
        return self.labels.notna().to_numpy()

    @property
    def labels(self) -> pd.Series:
        """One spelling a class, and missing where unknown. `table` keeps them as they were written."""
        return tidied(self.table.get("label", pd.Series(np.nan, index=self.table.index)))

    def is_private(self, column: str) -> np.ndarray:
        """A mask of the images whose group in this column may not be printed or recorded."""
        if column == "label":
            return private_rows(self.labels, patients_or_files(self.table))
        return private_groups(self.table, column)

    def without_rare_labels(self) -> "ImageSet":
        """With the tidied labels, less those that could point at a patient, as free text does."""
        if "label" not in self.table:
            return self
        return replace(self, table=self.table.assign(label=self.labels.mask(self.is_private("label"))))

    def select(self, rows: Sequence[int] | np.ndarray | pd.Series | pd.Index) -> "ImageSet":
        """The images at these row positions, or where this mask is true."""
        positions = np.asarray(rows)
        positions = positions if positions.dtype == bool else positions.astype(np.intp)
        return replace(
            self,
            table=self.table.iloc[positions].reset_index(drop=True),
            records=self.records.iloc[positions].reset_index(drop=True),
            skipped=skipped_frame([]),
            system_files=0,
        )

    def where(self, conditions: Mapping[str, Sequence[str]]) -> "ImageSet":
        """The images that are, for every column, in one of the groups named: {"site": ["North"]}."""
        try:
            table, rows = self.table, rows_where(self.table, conditions)
        except InputError:
            # A stored subset may rest on a column that has since been given another meaning, or none.
            table = self._with_cells(conditions)
            rows = rows_where(table, conditions)
        chosen = self.select(rows)
        lost = self.skipped_rows.index[rows_where(self.skipped_rows, conditions, like=table)]
        return replace(chosen, skipped=self.skipped[self.skipped["file"].isin(lost)].reset_index(drop=True))

    def _with_cells(self, names: Iterable[str]) -> pd.DataFrame:
        """The table, and those of these columns that only the user's own table has, as plain attributes."""
        headers = {column_name(header): header for header in self.cells}
        rows = self.cells.reindex(self.records["table_row"]).fillna("").set_axis(self.table.index)
        wanted = [name for name in names if name in headers and name not in self.table]
        return self.table.assign(**{name: read_attribute(name, rows[headers[name]])[0] for name in wanted})

    def share_of_patients(self, conditions: Mapping[str, Sequence[str]]) -> float:
        """Who meet the conditions of `where`. A patient counts for the share of their images that do."""
        return float(pd.Series(rows_where(self.table, conditions)).groupby(self.patient_keys()).mean().mean())

    def showing(self, pictures: Sequence[str] | np.ndarray) -> "ImageSet":
        """The images with these pixel hashes, in this order."""
        distinct = self.records["picture"].drop_duplicates()
        return self.select(distinct.index[pd.Index(distinct).get_indexer(list(pictures))])

    def with_corruption(self, corruption: Corruption | None) -> "ImageSet":
        if corruption is None:
            return self
        # Other pictures, so other hashes: else a test would take them for copies of the originals.
        pictures = [
            digest_of(f"{picture} {corruption}".encode()) for picture in self.records["picture"].tolist()
        ]
        return replace(self, records=self.records.assign(picture=pictures), corruption=corruption)

    def without_shortcut(self) -> "ImageSet":
        return replace(self, records=self.records.assign(shortcut=False))

    def picture(self, row: int) -> str:
        return self._fields["picture"][row]

    def pixels(self, row: int) -> np.ndarray:
        """float32, height x width x 3, from 0 to 1, upright, before any crop or resize."""
        values = self.original(row).unit()
        return values if values.ndim == 3 else np.repeat(values[..., None], 3, axis=2)

    def original(self, row: int) -> Original:
        """The file as it was when the set was added; anything else is refused."""
        file, path, frame, digest, shortcut, low, high = (
            self._fields[name][row] for name in ("file", "path", "frame", *Original._fields[1:])
        )
        path = self.folder / os.fsdecode(path)
        try:
            content = np.array(self._array(path)[frame]) if frame >= 0 else path.read_bytes()
        except FileNotFoundError as error:
            raise InputError(
                f"{file} of '{self.name}' is no longer in {self.folder}. "
                "Put the folder back, or add the set again from its new place."
            ) from error
        if frame < 0 and digest_of(content) != digest:
            raise InputError(f"{file} has changed since '{self.name}' was added. Add the set again.")
        return Original(content, digest, bool(shortcut), float(low), float(high))

    def patient_keys(self) -> np.ndarray:
        """Each image's patient as a pseudonym. Refuses to guess where one is unknown."""
        unknown = self.table["patient"].isna()
        if unknown.any():
            which = "any image" if unknown.all() else listing(self.table.loc[unknown, "file"])
            raise InputError(
                f"'{self.name}' does not give the patient for {which}. Images of one patient look alike, "
                f"and treating them as independent causes false alarms. {PATIENT_CHOICES}"
            )
        codes, names = pd.factorize(self.table["patient"].astype(str))
        return np.array(pseudonyms(list(names)), dtype=object)[codes]

    def accounting(self) -> Accounting:
        # A reason opens with its cause. What follows may quote the file.
        causes = self.skipped["reason"][self.skipped["kind"] == Fate.UNREADABLE].str.extract(r"^([^.:(]+)")[0]
        kinds, unreadable = (
            {str(name).strip(): int(number) for name, number in each.value_counts().sort_index().items()}
            for each in (self.skipped["kind"], causes)
        )
        patients = self.table["patient"].dropna().astype(str).str.casefold().nunique()
        return Accounting(len(self), patients, kinds, self.system_files, unreadable)

    @property
    def recorded_name(self) -> str:
        """For any text that the history keeps."""
        return self.accounting().recorded(self.name)

    def describe(self) -> str:
        patients = self.accounting().patients
        return count(len(self), "image") + (f" of {count(patients, 'patient')}" if patients else "")

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return {name: self.records[name].array for name in self.records}

    @cached_property
    def _arrays(self) -> dict[Path, np.ndarray]:
        return {}

    def _array(self, path: Path) -> np.ndarray:
        if path not in self._arrays:
            self._arrays[path] = np.load(path, mmap_mode="r", allow_pickle=False)
        return self._arrays[path]


def decoded_alike(*sets: ImageSet) -> list[ImageSet]:
    """The same sets, with one way of decoding and one white for all their 16-bit images."""
    pooled = on_one_path(pd.concat([images.records for images in sets], keys=range(len(sets))))
    return [
        replace(images, records=pooled.loc[i]) if len(images) else images for i, images in enumerate(sets)
    ]
