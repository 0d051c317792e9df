"""The permutation engine. Patients move whole, and this is the one place that computes a p-value."""

import math
from dataclasses import dataclass, field

import numpy as np
import torch

from ..networks.device import array, tensor
from .result import MOST_PERMUTATIONS, Evidence, Settings

FEWEST_PATIENTS = 5


class TooFewPatientsError(Exception):
    """No outcome could count as a shift."""


@dataclass(frozen=True)
class Outcome:
    statistic_name: str
    statistics: np.ndarray
    """The observed value, then one for each permutation. Larger means more different."""
    pvalue: float
    rows: np.ndarray
    """The rows of the pair that were tested."""
    evidence: list[Evidence] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Permutations:
    """The observed assignment of patients to sides, followed by random ones.

    A patient who is in both sets trades places only with themselves. Every statistic returns a row for
    each assignment, the observed one first, from one product with a matrix of signed weights.
    """

    def __init__(
        self, patient: np.ndarray, deployed: np.ndarray, count: int, rng: np.random.Generator, alpha: float
    ) -> None:
        units, self._unit, sizes = np.unique(2 * patient + deployed, return_inverse=True, return_counts=True)
        observed = units % 2 == 1
        twins = np.flatnonzero(np.diff(units // 2) == 0)
        single = np.setdiff1d(np.arange(len(units)), np.concatenate([twins, twins + 1]))
        self.deployment_patients = int(observed.sum())
        self.reference_patients = len(units) - self.deployment_patients
        arrangements = math.comb(len(single), int(observed[single].sum())) * 2 ** len(twins)
        if (
            min(self.reference_patients, self.deployment_patients) < FEWEST_PATIENTS
            or arrangements < 2 / alpha
        ):
            raise TooFewPatientsError
        members = np.tile(observed, (count + 1, 1))
        members[1:, single] = rng.permuted(members[1:, single], axis=1)
        swapped = rng.random((count, len(twins))) < 0.5
        members[1:, twins], members[1:, twins + 1] = swapped, ~swapped
        self._members = tensor(members).float()
        self._share = tensor(1 / sizes[self._unit])

    def patient_means(self, values: torch.Tensor) -> torch.Tensor:
        """From a row an image to a row a patient and side."""
        weighted = values * self._share.reshape(-1, *[1] * (values.ndim - 1))
        means = values.new_zeros((self._members.shape[1], *values.shape[1:]))
        # Unlike index_add_, this sums in a fixed order on a GPU as well.
        index = tensor(self._unit)
        if values.is_cuda:
            return means.index_put_((index,), weighted, accumulate=True)
        return means.index_add_(0, index, weighted)

    def _signed(self) -> torch.Tensor:
        return self._members / self.deployment_patients - (1 - self._members) / self.reference_patients

    def mean_difference(self, values: torch.Tensor) -> np.ndarray:
        """Deployment minus reference for each column, in units of its spread under permutation."""
        means = self.patient_means(values.double())
        means -= means.mean(0)
        spread = means.std(0) * math.sqrt(1 / self.deployment_patients + 1 / self.reference_patients)
        varies = spread > 1e-9 * values.abs().amax(0)
        return array(torch.where(varies, self._signed().double() @ means / spread, 0))

    def mmd(self, kernel: torch.Tensor) -> np.ndarray:
        """Unbiased squared MMD. Pairs of images of one patient are left out, as the diagonal is for images."""
        between = self.patient_means(self.patient_means(kernel).T.contiguous())
        between -= between.mean()  # MMD ignores a constant, and float32 sums are better without it.
        between.fill_diagonal_(0)
        n, m = self.deployment_patients, self.reference_patients
        from_deployment = self._members @ between
        within_deployment = (from_deployment * self._members).sum(1, dtype=torch.float64)
        across = from_deployment.sum(1, dtype=torch.float64) - within_deployment
        within_reference = between.sum(dtype=torch.float64) - within_deployment - 2 * across
        return array(
            within_deployment / (n * (n - 1)) + within_reference / (m * (m - 1)) - 2 * across / (n * m)
        )

    def ks_distance(self, values: np.ndarray) -> np.ndarray:
        """The largest gap between the sides' distribution functions, each patient weighted equally."""
        order = np.argsort(values, kind="stable")
        steps = tensor(np.flatnonzero(np.diff(values[order]) > 0))
        if not len(steps):
            return np.zeros(len(self._members))
        weights = self._signed()[:, tensor(self._unit[order])] * self._share[tensor(order)]
        return array(weights.cumsum(1, dtype=torch.float64)[:, steps].abs().amax(1))


def permutation_count(settings: Settings, comparisons: int = 1) -> int:
    """Enough that a p-value can fall well below alpha, also after a correction for several comparisons."""
    needed = math.ceil(10 * comparisons / settings.alpha) - 1
    return settings.permutations or min(max(999, needed), MOST_PERMUTATIONS)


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
