"""The reference and the batches in the order of their dates, with what the monitors share about them."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...cases.cases import Cases, stacked
from ...cases.columns import column_in
from ...cases.image_set import ImageSet, pictured
from ...cases.privacy import SMALLEST_GROUP
from ...files import now
from ...wording import first_spellings
from ..terms import Terms
from .tally import Tally

REFERENCE = 0
"""In place of a batch's number."""
MOST_SITES = 200


@dataclass(frozen=True, eq=False)
class Batch:
    number: int
    """Of the look that counted it. Negative for a baseline that an earlier version of the plan counted."""
    name: str
    parts: Sequence[Cases]
    """With the model's outputs. Cases that waited for a batch come from other sets than the rest."""
    days: tuple[date, date] | None = None
    """Its first and its last, if they are known."""
    lost: Mapping[str, int] = field(default_factory=dict)
    """Images that were unreadable or blank, by site; "" where that is unknown."""
    incidents: Mapping[str, int] = field(default_factory=dict)
    """By site, likewise."""
    added: date = field(default_factory=lambda: now().date())

    @cached_property
    def cases(self) -> Cases:
        return stacked(self.parts)

    @cached_property
    def images(self) -> list[ImageSet]:
        """Those of its parts that have images, or their samples."""
        return [own for own in map(pictured, self.parts) if own is not None]

    @property
    def is_pictured(self) -> bool:
        """Whether its images stand for all its cases."""
        sampled = any(part.sample is not None for part in self.parts)
        return bool(self.images) and (sampled or len(self.images) == len(self.parts))


def days_of(parts: Sequence[Cases]) -> tuple[date, date] | None:
    dates = pd.concat([part.table.get("date", pd.Series(dtype="datetime64[s]")) for part in parts])
    return None if pd.isna(first := dates.min()) else (first.date(), dates.max().date())


def site_column(table: pd.DataFrame, terms: Terms) -> str | None:
    return column_in(table, terms.site)


def lost_by_site(cases: Cases, terms: Terms) -> dict[str, int]:
    files = [each.file for each in cases.left_out if each.is_lost]
    column = site_column(cases.skipped_rows, terms) if len(cases.skipped_rows.columns) else None
    sites = cases.skipped_rows[column].reindex(files) if column else pd.Series(index=files, dtype="str")
    return {str(site): int(n) for site, n in sites.astype("str").fillna("").value_counts().items()}


class Timeline:
    """Arrays here have a row for each case, set after set."""

    def __init__(self, terms: Terms, sets: Sequence[Batch]) -> None:
        """The reference comes first, if there is one."""
        self.terms, self.sets = terms, list(sets)
        self.tables = [each.cases.table for each in sets]
        self.starts = np.cumsum([0, *map(len, self.tables)])
        for each in sets:
            each.cases.require_patients()
        self.patient = pd.factorize(self.column("patient").astype("str").str.lower())[0]
        self.site, self.sites, self.too_many_sites = self._sites()
        self.tally = Tally(self.patient, self.site, np.diff(self.starts).tolist(), len(self.sites) - 1)
        self._derived: dict[tuple[Hashable, ...], Any] = {}

    def once[Value](self, derive: Callable[..., Value], *arguments: Hashable) -> Value:
        """`derive(timeline, *arguments)`, kept for the other monitors and for later looks."""
        if (key := (derive, *arguments)) not in self._derived:
            self._derived[key] = derive(self, *arguments)
        return self._derived[key]

    def rows(self, position: int) -> slice:
        return slice(self.starts[position], self.starts[position + 1])

    def column(self, name: str) -> pd.Series:
        return self._joined([name] * len(self.tables))

    def _joined(self, names: Sequence[str | None]) -> pd.Series:
        own = [table[name] if name in table else None for table, name in zip(self.tables, names, strict=True)]
        blank = next((each.iloc[:0] for each in own if each is not None), pd.Series(dtype="str"))
        filled = [
            blank.reindex(table.index) if each is None else each
            for table, each in zip(self.tables, own, strict=True)
        ]
        return pd.concat(filled, ignore_index=True)

    def groups(self, values: pd.Series) -> tuple[np.ndarray, list[str]]:
        """Codes and names. A blank has the code -1, and so has a value that too few patients have to be printed."""
        codes, written = pd.factorize(values)
        spellings = first_spellings(written)
        names = sorted(set(spellings.values()))
        places = dict(zip(names, range(len(names)), strict=True))
        codes = np.array([*(places[spellings[each]] for each in written), -1])[codes]
        sizes = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
        # Few cases a patient settle it for a large group, which spares a pass over all of them.
        unsure = np.append(sizes < SMALLEST_GROUP * self._most_of_a_patient, False)[codes]
        holders = pd.Series(self.patient[unsure]).groupby(codes[unsure]).nunique()
        public = np.ones(len(names), dtype=bool)
        public[holders.index[holders < SMALLEST_GROUP]] = False
        renumbered = np.append(np.where(public, np.cumsum(public) - 1, -1), -1)
        return renumbered[codes], [name for name, shown in zip(names, public, strict=True) if shown]

    @cached_property
    def _most_of_a_patient(self) -> int:
        return int(np.bincount(self.patient).max())

    def _sites(self) -> tuple[np.ndarray, list[str], bool]:
        """Each case's scope, and their names. Scope 0 has the name "", and stands for all cases."""
        codes, names = self.groups(self._joined([site_column(table, self.terms) for table in self.tables]))
        if len(names) > MOST_SITES:
            return np.zeros(len(codes), dtype=np.intp), [""], True
        return codes + 1, ["", *names], False
