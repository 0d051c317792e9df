"""The permutation engine. Patients move whole, and this is the one place that computes a p-value."""

import math

import numpy as np
import torch

from ..networks.device import array, tensor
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
        self.patient, self.share = units // periods, tensor(1 / sizes[self.unit])
        twice = np.bincount(self.patient)[self.patient] == 2
        self.paired = twice & (False if paired is None else paired[self.patient])
        self.paired &= self.paired.sum() >= 2 * _FEWEST_PAIRS
        self.periods = np.tile((units % periods).astype(np.int16), (count + 1, 1))
        self.periods[1:, ~self.paired] = rng.permuted(self.periods[1:, ~self.paired], axis=1)
        pairs = self.periods[1:, self.paired].reshape(count, self.paired.sum() // 2, 2)
        self.periods[1:, self.paired] = rng.permuted(pairs, axis=2).reshape(count, self.paired.sum())

    def means(self, values: torch.Tensor) -> torch.Tensor:
        """From a row an image to a row a unit."""
        if len(self.unit) == len(self.patient):
            return values.index_select(0, tensor(np.argsort(self.unit)))
        weighted = values * self.share.reshape(-1, *[1] * (values.ndim - 1))
        means = values.new_zeros((len(self.patient), *values.shape[1:]))
        if values.is_cuda:  # There, index_add_ sums in no fixed order.
            return means.index_put_((tensor(self.unit),), weighted, accumulate=True)
        return means.index_add_(0, tensor(self.unit), weighted)

    def between(self, kernel: torch.Tensor) -> torch.Tensor:
        """A kernel on images as one on units, centred, and 0 where both are evidently of one person.

        Two visits of one ID are one person if either is the other's best match. Their likeness would hide a shift,
        whereas leaving it out for two people who share a number would feign one.
        """
        between = kernel if (np.diff(self.unit) == 1).all() else self.means(self.means(kernel).T.contiguous())
        between = between - between.mean()  # MMD ignores a constant, and float32 sums are better without it.
        between.fill_diagonal_(0)
        first = tensor(np.flatnonzero(np.diff(self.patient) == 0))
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
        self._members = tensor(after).float()
        self._others = tensor(before)
        self._all_take_part = bool((after[0] | before[0]).all())

    @property
    def _signed(self) -> torch.Tensor:
        """Weights of the units that give the deployment's mean minus the reference's."""
        return self._members / self.deployment_patients - self._others / self.reference_patients

    def mean_difference(self, values: torch.Tensor) -> np.ndarray:
        """Deployment minus reference for each column, in units of its spread under permutation."""
        means = self.shuffles.means(values.double())
        means -= means.mean(0)
        spread = means.std(0)
        standard = torch.where(spread > 1e-9 * values.abs().amax(0), means / spread, 0).float()
        scale = math.sqrt(1 / self.deployment_patients + 1 / self.reference_patients)
        return array(self._signed @ standard).astype(float) / scale

    def known_mean_difference(self, values: torch.Tensor) -> np.ndarray:
        """`mean_difference` over the patients who have a value, as NaN marks none.

        Each assignment is scaled by its own numbers of them, so a set with more gaps is not taken for a shifted one.
        """
        shares = self.shuffles.means(values.isfinite().float())
        known = (shares > 0).float()
        means = self.shuffles.means(values.nan_to_num().float()) / shares.clamp(min=1e-9)
        means = (means - means.sum(0) / known.sum(0)) * known
        means /= (means.square().sum(0) / known.sum(0)).sqrt().clamp(min=1e-9)
        sides = self._members, self._others.float()
        (after, before), (n, m) = ([side @ part for side in sides] for part in (means, known))
        n, m = n.clamp(min=1e-9), m.clamp(min=1e-9)
        return array((after / n - before / m) / (1 / n + 1 / m).sqrt()).astype(float)

    def mmd(self, between: torch.Tensor) -> np.ndarray:
        """Unbiased squared MMD, from `Shuffles.between`."""
        n, m = self.deployment_patients, self.reference_patients
        within_deployment, from_deployment = self._sums(between)
        if self._all_take_part:  # The other sums then follow without a second product.
            across = from_deployment - within_deployment
            within_reference = between.sum(dtype=torch.float64) - within_deployment - 2 * across
        else:
            from_reference = self._others.float() @ between
            across, within_reference = (
                (from_reference * side).sum(1, dtype=torch.float64) for side in (self._members, self._others)
            )
        return array(
            within_deployment / (n * (n - 1)) + within_reference / (m * (m - 1)) - 2 * across / (n * m)
        )

    def neighbour_shares(self, graph: torch.Tensor) -> np.ndarray:
        """The share of neighbours that are deployment images: for the reference, then for deployment.

        Row i of `graph` spreads a weight of 1 over image i's neighbours.
        """
        sizes = tensor(np.bincount(self.shuffles.unit))
        toward = self.shuffles.means(self.shuffles.means(graph).T.contiguous()) * sizes[:, None]
        from_deployment, from_all = self._sums(toward)
        shares = (
            (from_all - from_deployment) / self.reference_patients,
            from_deployment / self.deployment_patients,
        )
        return array(torch.stack(shares, dim=1))

    def _sums(self, matrix: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Over the deployment's rows: the sum in the deployment's columns, and in all.

        The first is a quadratic form, so a block and its mirror image share one product.
        """
        within = self._members.new_zeros(len(self._members), dtype=torch.float64)
        for start in range(0, len(matrix), _STRIP):
            strip, end = matrix[start:, start : start + _STRIP].clone(), start + _STRIP
            strip[_STRIP:] += matrix[start:end, end:].T
            terms = (self._members[:, start:] @ strip).mul_(self._members[:, start:end])
            within += terms.sum(1, dtype=torch.float64)
        return within, self._members.double() @ matrix.sum(1, dtype=torch.float64)

    def ks_distance(self, values: np.ndarray) -> np.ndarray:
        """The largest gap between the sides' distribution functions, each patient weighted equally."""
        order = np.argsort(values, kind="stable")
        steps = tensor(np.flatnonzero(np.diff(values[order]) > 0))
        if not len(steps):
            return np.zeros(len(self._members))
        weights = self._signed[:, tensor(self.shuffles.unit[order])] * self.shuffles.share[tensor(order)]
        return array(weights.cumsum(1, dtype=torch.float64)[:, steps].abs().amax(1))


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
