"""Sums by site and by set, from which any run of batches is compared without going back to the cases."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse


class Sums(NamedTuple):
    """Of values from 0 to 1. Each is statistics x scopes x sets, where scope 0 is all sites together."""

    patients: np.ndarray
    total: np.ndarray
    """Over patients, each with the mean of their cases."""
    squares: np.ndarray
    cases: np.ndarray
    total_of_cases: np.ndarray

    def valued(self, values: np.ndarray) -> "Sums":
        """From the shares of groups to statistics that give each group a value. `values` is statistics x groups."""
        total, squares, of_cases = (
            np.tensordot(each, sums, 1)
            for each, sums in ((values, self.total), (values**2, self.total), (values, self.total_of_cases))
        )
        return Sums(self.patients[: len(values)], total, squares, self.cases[: len(values)], of_cases)


class Tally:
    def __init__(self, patient: np.ndarray, site: np.ndarray, sizes: Sequence[int], sites: int) -> None:
        """A row a case, set after set. Sites count from 1, and 0 is a case without one."""
        self.shape = sites + 1, len(sizes)
        self._cells = (sites + 1) * len(sizes)
        self._cell = site * len(sizes) + np.repeat(np.arange(len(sizes)), sizes)
        unit, units = pd.factorize(patient * self._cells + self._cell)
        self._weight = None if len(units) == len(unit) else 1 / np.bincount(unit)[unit]
        self.cases = self._pooled(np.bincount(self._cell, minlength=self._cells))
        self.patients = self._pooled(np.bincount(units % self._cells, minlength=self._cells))
        self.overlap = self._overlap(*np.divmod(units, self._cells))
        """Scopes x sets x sets: the patients whom two sets share."""

    def _pooled(self, flat: np.ndarray) -> np.ndarray:
        by_site = flat.reshape(*flat.shape[:-1], *self.shape).astype(float)
        by_site[..., 0, :] = by_site.sum(axis=-2)
        return by_site

    def _overlap(self, patient: np.ndarray, cell: np.ndarray) -> np.ndarray:
        sets = self.shape[1]
        again = np.bincount(patient)[patient] > 1
        visits = sparse.csr_array(
            (np.ones(again.sum()), (patient[again], cell[again])), shape=(patient.max() + 1, self._cells)
        )
        pairs = (visits.T @ visits).tocoo()
        (site, first), (other_site, second) = np.divmod(pairs.row, sets), np.divmod(pairs.col, sets)
        apart = pairs.row != pairs.col
        overlap = self.patients[:, :, None] * np.eye(sets)
        np.add.at(overlap[0], (first[apart], second[apart]), pairs.data[apart])
        own = apart & (site == other_site) & (site > 0)
        overlap[site[own], first[own], second[own]] = pairs.data[own]
        return overlap

    def of_values(self, values: np.ndarray) -> Sums:
        """One statistic. NaN is left out."""
        known = ~np.isnan(values)
        rows = slice(None) if known.all() else known
        cell, values = self._cell[rows], values[rows]
        weight = np.ones(len(cell)) if self._weight is None else self._weight[rows]
        terms = weight, weight * values, weight * values**2, None, values
        return Sums(*(self._pooled(np.bincount(cell, term, self._cells))[None] for term in terms))

    def of_groups(self, codes: np.ndarray, groups: int) -> Sums:
        """A statistic for each group: its share. The code -1 is left out."""
        cell = (codes.astype(np.intp) + 1) * self._cells + self._cell
        patients, cases = (
            self._pooled(np.bincount(cell, weight, (groups + 1) * self._cells).reshape(groups + 1, -1)[1:])
            for weight in (self._weight, None)
        )
        known, known_cases = (np.broadcast_to(each.sum(axis=0), each.shape) for each in (patients, cases))
        return Sums(known, patients, patients, known_cases, cases)
