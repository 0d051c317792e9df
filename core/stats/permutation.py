"""The permutation engine. Patients move whole, and this is the one place that computes a p-value."""

import math

import numpy as np

from ..networks.arrays import Array, array, as_floats, diagonal, library_of, placed, weighted_sums
from .limits import FEWEST_PATIENTS

_STRIP = 256
# Fewer pairs can be swapped in too few ways for the smallest alpha.
_FEWEST_PAIRS = 12


class TooFewPatientsError(Exception):
    """No outcome could count as a shift."""


class Shuffles:
    """The observed assignment of patients to sets, followed by random ones.

    A unit is one patient's images in one set. Units trade places freely, but the two of a patient who is
    `paired` trade only with each other.
    """

    def __init__(
        self,
        patient: np.ndarray,
        period: np.ndarray,
        count: int,
        rng: np.random.Generator,
        paired: np.ndarray | None = None,
    ) -> None:
        periods = int(period.max(initial=0)) + 1
        units, self.unit, sizes = np.unique(
            patient * periods + period, return_inverse=True, return_counts=True
        )
        self.patient, self.share = units // periods, 1 / sizes[self.unit]
        self._order, self._starts = np.argsort(self.unit, kind="stable"), sizes.cumsum() - sizes
        twice = np.bincount(self.patient)[self.patient] == 2
        self.paired = twice & (False if paired is None else paired[self.patient])
        self.paired &= self.paired.sum() >= 2 * _FEWEST_PAIRS
        self.periods = np.tile((units % periods).astype(np.int16), (count + 1, 1))
        self.periods[1:, ~self.paired] = rng.permuted(self.periods[1:, ~self.paired], axis=1)
        pairs = self.periods[1:, self.paired].reshape(count, self.paired.sum() // 2, 2)
        self.periods[1:, self.paired] = rng.permuted(pairs, axis=2).reshape(count, self.paired.sum())

    def means(self, values: Array) -> Array:
        """From a row an image to a row a unit."""
        return weighted_sums(placed(values), self._order, self._starts, self.share[self._order])

    def between(self, kernel: Array) -> Array:
        """A kernel on images as one on units, centred, and 0 where both are evidently of one person.

        Two visits of one ID are one person if either is the other's best match. Their likeness would hide a shift,
        whereas leaving it out for two people who share a number would feign one.
        """
        between = placed(kernel) if (np.diff(self.unit) == 1).all() else self.means(self.means(kernel).T)
        between = between - between.mean()  # MMD ignores a constant, and float32 sums are better without it.
        between[diagonal(between)] = 0
        first = placed(np.flatnonzero(np.diff(self.patient) == 0))
        first = first[(between[first].argmax(1) == first + 1) | (between[first + 1].argmax(1) == first)]
        between[first, first + 1] = between[first + 1, first] = 0
        return between


class Permutations:
    """Two sides: the sets from `start` on, against those before `end`, which by default are all the others.

    Every statistic returns a row for each assignment, the observed one first, from one matrix product.
    """

    def __init__(self, shuffles: Shuffles, alpha: float, start: int = 1, end: int | None = None) -> None:
        self.shuffles = shuffles
        after, before = shuffles.periods >= start, shuffles.periods < (end or start)
        self.deployment_patients, self.reference_patients = int(after[0].sum()), int(before[0].sum())
        free, pairs = ~shuffles.paired, int((after[0] & shuffles.paired).sum())
        arrangements = math.comb(int(free.sum()), int(after[0, free].sum())) * 2**pairs
        if (
            min(self.reference_patients, self.deployment_patients) < FEWEST_PATIENTS
            or arrangements < 2 / alpha
        ):
            raise TooFewPatientsError
        self._members, self._others = as_floats(placed(after)), placed(before)
        self._all_take_part = bool((after[0] | before[0]).all())

    def _side_sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each column over the deployment's units, and over the reference's."""
        after = array(self._members @ placed(values)).astype(float)
        if self._all_take_part:
            return after, values.sum(0) - after
        return after, array(as_floats(self._others) @ placed(values)).astype(float)

    def mean_difference(self, values: Array) -> np.ndarray:
        """Deployment minus reference for each column, in units of its spread under permutation."""
        exact = array(values).astype(float)
        means = array(self.shuffles.means(exact - exact[0])).astype(float)  # So that a constant is exactly 0.
        means -= means.mean(0)
        spread = means.std(0, ddof=1)
        standard = means / np.where(
            spread > 1e-6 * np.ptp(exact, axis=0) + 1e-9 * np.abs(exact[0]), spread, np.inf
        )
        scale = math.sqrt(1 / self.deployment_patients + 1 / self.reference_patients)
        after, before = self._side_sums(standard)
        return (after / self.deployment_patients - before / self.reference_patients) / scale

    def known_mean_difference(self, values: np.ndarray) -> np.ndarray:
        """`mean_difference` over the patients who have a value, as NaN marks none.

        Each assignment is scaled by its own numbers of them, so a set with more gaps is not taken for a shifted one.
        """
        shares, sums = (
            array(self.shuffles.means(part)) for part in (np.isfinite(values) * 1.0, np.nan_to_num(values))
        )
        known, means = (shares > 0) * 1.0, sums / shares.clip(min=1e-9)
        means = (means - means.sum(0) / known.sum(0)) * known
        means /= np.sqrt((means**2).sum(0) / known.sum(0)).clip(min=1e-9)
        (after, before), (n, m) = self._side_sums(means), self._side_sums(known)
        n, m = n.clip(min=1e-9), m.clip(min=1e-9)
        return (after / n - before / m) / np.sqrt(1 / n + 1 / m)

    def mmd(self, between: Array) -> np.ndarray:
        """Unbiased squared MMD, from `Shuffles.between`."""
        n, m = self.deployment_patients, self.reference_patients
        within_deployment, from_deployment = self._sums(between)
        if self._all_take_part:  # The other sums then follow without a second product.
            across = from_deployment - within_deployment
            within_reference = _totals(between).sum() - within_deployment - 2 * across
        else:
            from_reference = as_floats(self._others) @ between
            across, within_reference = (
                _totals(from_reference * side) for side in (self._members, self._others)
            )
        return within_deployment / (n * (n - 1)) + within_reference / (m * (m - 1)) - 2 * across / (n * m)

    def neighbour_shares(self, graph: Array) -> np.ndarray:
        """The share of neighbours that are deployment images: for the reference, then for deployment.

        Row i of `graph` spreads a weight of 1 over image i's neighbours.
        """
        sizes = placed(np.bincount(self.shuffles.unit) * 1.0)
        toward = self.shuffles.means(self.shuffles.means(graph).T) * sizes[:, None]
        from_deployment, from_all = self._sums(toward)
        shares = (
            (from_all - from_deployment) / self.reference_patients,
            from_deployment / self.deployment_patients,
        )
        return np.column_stack(shares)

    def _sums(self, matrix: Array) -> tuple[np.ndarray, np.ndarray]:
        """Over the deployment's rows: the sum in the deployment's columns, and in all.

        The first is a quadratic form, so a block and its mirror image share one product.
        """
        within = np.zeros(len(self._members))
        for start in range(0, len(matrix), _STRIP):
            end = start + _STRIP
            strip = matrix[start:, start:end] + matrix[start:end, start:].T
            strip[:_STRIP] /= 2
            terms = self._members[:, start:] @ strip
            terms *= self._members[:, start:end]
            within += _totals(terms)
        return within, array(as_floats(self._members, 64)) @ _totals(matrix)

    def ks_distance(self, values: np.ndarray) -> np.ndarray:
        """The largest gap between the sides' distribution functions, each patient weighted equally."""
        order = np.argsort(values, kind="stable")
        steps = np.flatnonzero(np.diff(values[order]) > 0)
        if not len(steps):
            return np.zeros(len(self._members))
        signed = array(
            self._members / self.deployment_patients - as_floats(self._others) / self.reference_patients
        )
        weights = signed[:, self.shuffles.unit[order]] * self.shuffles.share[order].astype(np.float32)
        return np.abs(weights.cumsum(1, dtype=float)[:, steps]).max(1)


def _totals(rows: Array) -> np.ndarray:
    return array(rows.sum(1, dtype=library_of(rows).float64))


def pvalues(statistics: np.ndarray) -> np.ndarray:
    """For each assignment, the share of all assignments with a statistic at least as large.

    For the observed one, the first, that is (1 + permutations that reach it) / (1 + permutations).
    """
    if not np.isfinite(statistics).all():
        raise FloatingPointError("A test statistic is not finite.")
    # Equal statistics summed in another order differ in the last digits, and must still tie.
    tolerance = 1e-5 * np.abs(statistics).mean()
    return 1 - np.searchsorted(np.sort(statistics), statistics - tolerance) / len(statistics)


def pvalue(statistics: np.ndarray) -> float:
    return round(float(pvalues(statistics)[0]), 12)
