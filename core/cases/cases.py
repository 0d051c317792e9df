"""A table of cases. It needs no images; `ImageSet` adds them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError
from ..files import digest_of
from ..home import Home
from ..wording import capitalised, column_name, count, group_name, listing
from .accounting import Accounting, Skipped, skipped_frame
from .columns import ColumnPart, part_columns
from .groups import case_names, patients_or_cases, private_groups, rows_where
from .label_words import tidied
from .merging import Combine, merged, rule_in_words
from .privacy import private_rows
from .report_items import ReportItem
from .values import read_attribute

GRADE = "label_grade"
"""In `records`, what an audit found of one condition among several."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Cases:
    name: str
    home: Home = field(repr=False)
    """Whose key and cache it uses."""
    table: pd.DataFrame = field(repr=False)
    """A row a case: file or case, patient, then the user's columns."""
    records: pd.DataFrame = field(repr=False)
    """Row for row with `table`: `table_row` in the user's table, and `picture`, by which a case is recognised. That
    is the hash of its pixels or, without images, a keyed hash of its ID and its results."""
    left_out: Sequence[Skipped] = field(default=(), repr=False)
    """Each file or table row that is not in the set."""
    skipped_rows: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """What the table says of skipped files, by file, so that a subset knows its own losses."""
    cells: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    """The user's table as text, by row number."""
    patient_rule: str = ""
    """How patients were told apart, in words that hold no identifier."""
    notices: tuple[str, ...] = field(default=(), repr=False)
    """Things to check. They may name files, so they stay out of the history."""
    row_cases: pd.Series = field(default_factory=pd.Series, repr=False)
    """By row number in `cells`, the name of each case or image that the row describes."""
    combine: Combine = "highest"
    """How the scores of one case's images become one."""
    merging: tuple[str, ...] = field(default=(), repr=False)
    """How rows were merged, in words that hold no identifier."""
    parts: Sequence[ColumnPart] = field(default=(), repr=False)
    """The columns of the user's table that play a part."""
    candidates: Mapping[str, list[str]] = field(default_factory=dict, repr=False)
    """For each part that no column plays, the headers that might."""
    unit: str = "case"
    """What a row is called."""
    system_files: int = 0
    synthetic: bool = False
    model: dict[str, str] = field(default_factory=dict, repr=False)
    """Where the score columns came from, if not from the user's table."""
    report_items: Sequence[ReportItem] = field(default=(), repr=False)
    sample: "Cases | None" = field(default=None, repr=False)
    """The images of some of the cases, chosen at random. `image_set.pictured` gives those of the present rows."""

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def skipped(self) -> pd.DataFrame:
        """A row for each file or table row that is not in the set: file, reason, kind."""
        return skipped_frame(self.left_out).drop(columns="cause")

    @cached_property
    def labelled(self) -> np.ndarray:
        """A mask of the cases that have a true label."""
        known = [tidied(self.table[name]).notna() for name in part_columns("label", self.table)]
        known += [self.records[name].notna() for name in self.records if name.startswith(GRADE)]
        return np.any([np.zeros(len(self), dtype=bool), *known], axis=0)

    @cached_property
    def labels(self) -> pd.Series:
        """One spelling a class, and missing where unknown. `table` keeps them as they were written."""
        return tidied(self.table.get("label", pd.Series(np.nan, index=self.table.index)))

    def is_private(self, column: str) -> np.ndarray:
        """A mask of the cases whose group in this column may not be printed or recorded."""
        if column == "label":
            return private_rows(self.labels, patients_or_cases(self.table))
        return private_groups(self.table, column)

    def without_rare_labels(self) -> Self:
        """With the tidied labels, less those that could point at a patient, as free text does."""
        if "label" not in self.table:
            return self
        return replace(self, table=self.table.assign(label=self.labels.mask(self.is_private("label"))))

    def select(self, rows: Sequence[int] | np.ndarray | pd.Series | pd.Index) -> Self:
        """The cases at these row positions, or where this mask is true."""
        positions = np.asarray(rows)
        positions = positions if positions.dtype == bool else positions.astype(np.intp)
        return replace(
            self,
            table=self.table.iloc[positions].reset_index(drop=True),
            records=self.records.iloc[positions].reset_index(drop=True),
            left_out=(),
            system_files=0,
        )

    def where(self, conditions: Mapping[str, Sequence[str]]) -> Self:
        """The cases that are, for every column, in one of the groups named: {"site": ["North"]}."""
        try:
            table, rows = self.table, rows_where(self.table, conditions)
        except InputError:
            # A stored subset may rest on a column that has since been given another meaning, or none.
            table = self._with_cells(conditions)
            rows = rows_where(table, conditions)
        chosen = self.select(rows)
        lost = set(self.skipped_rows.index[rows_where(self.skipped_rows, conditions, like=table)])
        return replace(chosen, left_out=[each for each in self.left_out if each.file in lost])

    def _with_cells(self, names: Iterable[str]) -> pd.DataFrame:
        """The table, and those of these columns that only the user's own table has, as plain attributes."""
        headers = {column_name(header): header for header in self.cells}
        rows = self.cells.reindex(self.records["table_row"]).fillna("").set_axis(self.table.index)
        wanted = [name for name in names if name in headers and name not in self.table]
        return self.table.assign(**{name: read_attribute(name, rows[headers[name]])[0] for name in wanted})

    def share_of_patients(self, conditions: Mapping[str, Sequence[str]]) -> float:
        """Who meet the conditions of `where`. A patient counts for the share of their images that do."""
        return float(pd.Series(rows_where(self.table, conditions)).groupby(self.patient_keys()).mean().mean())

    def patient_keys(self) -> np.ndarray:
        """Each image's patient as a pseudonym. Refuses to guess where one is unknown."""
        codes, names = self.patient_codes()
        return np.array(self.home.pseudonyms(names), dtype=object)[codes]

    def patient_codes(self) -> tuple[np.ndarray, pd.Index]:
        """Each row's patient as a number, and the patients' IDs."""
        self.require_patients()
        return pd.factorize(self.table["patient"].astype(str).str.casefold())

    def require_patients(self) -> None:
        unknown = self.table["patient"].isna()
        if unknown.any():
            which = f"any {self.unit}" if unknown.all() else listing(case_names(self.table)[unknown])
            raise InputError(
                f"'{self.name}' does not give the patient for {which}. {capitalised(self.unit)}s of one patient "
                f"are alike, and treating them as independent causes false alarms.",
                in_code="Name the patient column (--patient), give a file-name or subfolder pattern "
                "(--patient-pattern), or state that each is of a different patient (--one-per-patient).",
                on_screen="Under Data, answer how its patients are told apart.",
            )

    @property
    def _has_cases_of_several_images(self) -> bool:
        return {"file", "case"} <= {*self.table} and bool(self.table["case"].dropna().duplicated().any())

    def case_numbers(self) -> np.ndarray:
        """For each row, its position in `by_case`."""
        if not self._has_cases_of_several_images:
            return np.arange(len(self))
        names = self.table["case"].fillna(self.table["file"])
        return pd.factorize(names + "\n" + self.table["patient"].fillna(""))[0]

    def rows_of_cases(self, pictures: Sequence[str] | pd.Series) -> np.ndarray:
        """For each row, the position among `pictures` of the one that stands for its case, or else -1."""
        distinct = pd.Series(pictures).reset_index(drop=True).drop_duplicates()
        own = np.append(distinct.index, -1)[pd.Index(distinct).get_indexer(self.records["picture"])]
        return pd.Series(own).groupby(self.case_numbers()).transform("max").to_numpy()

    def by_case(self) -> "Cases":
        """A row for each case, where several images get one answer. An image that names no case is one."""
        if not self._has_cases_of_several_images:
            return self
        names = self.table["case"].fillna(self.table["file"])
        found = merged(self.table.drop(columns="file").assign(case=names), self.case_numbers(), self.combine)
        return self.without_pixels(
            table=found.table,
            records=self.records.iloc[found.first_rows].reset_index(drop=True),
            unit="case",
            merging=(*self.merging, *rule_in_words(found, len(self), "case", self.combine)),
        )

    def without_pixels(self, **changes: Any) -> "Cases":
        return Cases(**{each.name: getattr(self, each.name) for each in fields(Cases)} | changes)

    def accounting(self) -> Accounting:
        kinds = dict(Counter(sorted(str(each.kind) for each in self.left_out)))
        unreadable = dict(Counter(sorted(each.cause for each in self.left_out if each.cause)))
        patients = self.table["patient"].dropna().astype(str).str.casefold().nunique()
        return Accounting(len(self), patients, kinds, self.system_files, unreadable, self.unit)

    @property
    def recorded_name(self) -> str:
        """For any text that the history keeps."""
        return self.accounting().recorded(self.name)

    def describe(self) -> str:
        patients = self.accounting().patients
        return count(len(self), self.unit) + (f" of {count(patients, 'patient')}" if patients else "")

    @property
    def fingerprint(self) -> str:
        """The same for the same pictures or results, whatever their order."""
        return digest_of("".join(sorted(self.records["picture"])).encode())

    @property
    def table_fingerprint(self) -> str:
        """The same for the same rows. It follows today's reading, so no record may rest on it."""
        table = self.table.assign(file=self.records["picture"]) if "picture" in self.records else self.table
        return digest_of("\n".join(sorted(table.astype(str).to_csv(index=False).splitlines())).encode())


def stacked(sets: Sequence[Cases]) -> Cases:
    """The cases of these sets, one after the other. Each row stays a case of its own, whatever its name."""
    if len(sets := [each.by_case() for each in sets]) == 1:
        return sets[0]
    tables = (
        each.table.assign(case=case_names(each.table)).drop(columns="file", errors="ignore") for each in sets
    )
    return sets[0].without_pixels(
        table=pd.concat(tables, ignore_index=True),
        records=pd.concat(
            [each.records.drop(columns="table_row", errors="ignore") for each in sets], ignore_index=True
        ),
    )


def labelled_alike[Set: Cases](sets: Sequence[Set]) -> list[Set]:
    """With one spelling of each label in all of them."""
    written = [each.labels.dropna().map(group_name).astype("str") for each in sets]
    pooled = tidied(pd.concat(written, keys=range(len(sets))))
    return [
        replace(each, table=each.table.assign(label=pooled[number])) if len(written[number]) else each
        for number, each in enumerate(sets)
    ]
