"""Pool two samples so that, with no shift, their patients are interchangeable."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch

from ..networks.device import tensor
from ..networks.scaling import Scaling
from ..wording import count
from .sample import PixelLoader, Sample, joined

MOST_TESTED_A_SIDE = 4000
MOST_POOLED_A_SIDE = 20_000
MOST_A_PATIENT = 32
FOLDS = 5
# Patient averages vary as 1 / images. Below this gap between the sides, matching would only waste images.
_SPREAD_GAP = 0.05


@dataclass(frozen=True)
class Pair:
    """Both sides as one sample, reference first, in an order fixed by content."""

    pooled: Sample
    deployed: np.ndarray
    patient: np.ndarray
    """Patients numbered from 0; one who is in both sets has one number."""
    membership: np.ndarray
    """For each patient: 1 in the reference only, 2 in the deployment set only, 3 in both."""
    tested: np.ndarray
    """Rows that enter the statistic. The others may still teach a probe or a classifier."""
    fold: np.ndarray
    """Dealt without regard to side. Even folds would make the real sides differ from permuted ones."""
    even_fold: np.ndarray
    """With both sides spread evenly, for estimates."""
    notes: list[str]
    reference_outputs: pd.DataFrame
    """For the reference's rows, even where the deployment set has no outputs."""
    load: PixelLoader | None = None

    @cached_property
    def scaling(self) -> Scaling:
        """Fitted without regard to side."""
        return Scaling.of(tensor(self.pooled.features))

    @cached_property
    def features(self) -> torch.Tensor:
        return self.scaling(tensor(self.pooled.features))

    def pictures_of(self, ranked: np.ndarray, most: int) -> list[str]:
        """The first of these rows, one a patient."""
        first = np.sort(np.unique(self.patient[ranked], return_index=True)[1])
        return [str(picture) for picture in self.pooled.pictures[ranked[first[:most]]]]

    @cached_property
    def unit(self) -> np.ndarray:
        """A number for each patient on each side."""
        return 2 * self.patient + self.deployed

    @cached_property
    def weight(self) -> np.ndarray:
        """Row weights under which every patient counts once on each side."""
        return 1 / np.bincount(self.unit)[self.unit]


def pair_up(
    reference: Sample, deployment: Sample, rng: np.random.Generator, load: PixelLoader | None = None
) -> Pair:
    notes: list[str] = []
    rows = _distinct_rows(reference, deployment, notes)
    distinct = len(rows)
    rows = _at_most(rows, MOST_POOLED_A_SIDE, rng).copy()
    rows["patient"] = pd.factorize(rows["patient"])[0]
    matched = _matched(rows, rng, notes)
    tested = _at_most(matched, MOST_TESTED_A_SIDE, rng)
    if len(rows) < distinct or len(tested) < len(matched):
        notes.append(
            f"To bound time and memory, the test used a random subsample of patients with about "
            f"{MOST_TESTED_A_SIDE:,} images a set."
        )
    patient, deployed = rows["patient"].to_numpy(), rows["deployed"].to_numpy()
    membership = (np.bincount(patient, ~deployed) > 0) + 2 * (np.bincount(patient, deployed) > 0)
    if shared := int((membership == 3).sum()):
        notes.append(
            f"Both sets include {count(shared, 'patient')} with the same identifier. Each was kept together "
            "and compared with their own images in the other set."
        )
    first = reference.take(rows["row"].to_numpy()[~deployed])
    pooled = joined(first, deployment.take(rows["row"].to_numpy()[deployed]))
    folds = (deal(kinds, FOLDS, rng)[patient] for kinds in (0 * membership, membership))
    return Pair(
        pooled,
        deployed,
        patient,
        membership,
        rows.index.isin(tested.index),
        next(folds),
        next(folds),
        notes,
        first.outputs,
        load,
    )


def deal(kinds: np.ndarray, hands: int, rng: np.random.Generator) -> np.ndarray:
    """A random hand for each item, with every kind spread evenly over the hands."""
    dealt = np.empty(len(kinds), dtype=np.intp)
    dealt[np.lexsort((rng.random(len(kinds)), kinds))] = np.arange(len(kinds)) % hands
    return dealt


def _distinct_rows(reference: Sample, deployment: Sample, notes: list[str]) -> pd.DataFrame:
    """Each picture once. A copy shows that two patient IDs are one person."""
    rows = pd.DataFrame(
        {
            "deployed": np.repeat([False, True], [len(reference), len(deployment)]),
            "row": np.concatenate([np.arange(len(reference)), np.arange(len(deployment))]),
            "patient": np.concatenate([reference.patients, deployment.patients]),
            "picture": np.concatenate([reference.pictures, deployment.pictures]),
        }
    ).sort_values(["deployed", "picture"], kind="stable", ignore_index=True)
    repeated = rows.duplicated(["deployed", "picture"])
    copied = rows.duplicated("picture") & ~repeated
    if repeated.any():
        notes.append(
            f"{count(int(repeated.sum()), 'image')} repeated another of the same set and counted once."
        )
    if copied.any():
        notes.append(
            f"The sets overlap: the reference holds identical copies of {count(int(copied.sum()), 'image')} "
            f"of the {len(deployment):,} in the deployment set. Copies were left out of the deployment set."
        )
        owner = rows.groupby("picture")["patient"].transform("first")
        same_person = dict(zip(rows["patient"][copied], owner[copied], strict=True))
        renamed = rows["patient"].map(lambda patient: same_person.get(patient, patient))
        rows["patient"] = rows["patient"].mask(rows["deployed"], renamed)
    return rows[~(repeated | copied)]


def _at_most(rows: pd.DataFrame, images: int, rng: np.random.Generator) -> pd.DataFrame:
    """Whole patients at random, up to about this many images a side. Both sides take patients in one order."""
    if rows["deployed"].sum() <= images and (~rows["deployed"]).sum() <= images:
        return rows
    codes, patients = pd.factorize(rows["patient"])
    turn = pd.Series(rng.permutation(len(patients))[codes], index=rows.index)
    # "min" lets the last patient finish, and so keeps one whose own images pass the limit.
    return rows[turn.groupby(rows["deployed"]).rank(method="min") <= images]


def _matched(rows: pd.DataFrame, rng: np.random.Generator, notes: list[str]) -> pd.DataFrame:
    """Drop images at random until both sides have the same spread of images a patient.

    The average of four images varies less than one image does, which a permutation would read as a shift.
    """
    unit = 2 * rows["patient"].to_numpy() + rows["deployed"].to_numpy()
    sizes = np.bincount(unit, minlength=2 * (rows["patient"].max() + 1)).reshape(-1, 2)
    allowed = np.minimum(sizes, MOST_A_PATIENT)
    shared = (sizes > 0).all(axis=1)
    allowed[shared] = allowed[shared].min(axis=1, keepdims=True)
    own = [np.flatnonzero((sizes[:, side] > 0) & ~shared) for side in (0, 1)]
    counts = [allowed[own[side], side] for side in (0, 1)]
    if all(map(len, own)) and abs(np.mean(1 / counts[0]) - np.mean(1 / counts[1])) > _SPREAD_GAP:
        for side in (0, 1):
            order = np.lexsort((rng.random(len(own[side])), counts[side]))
            quantiles = (np.arange(len(order)) + 0.5) / len(order)
            other = np.sort(counts[1 - side])[(quantiles * len(own[1 - side])).astype(int)]
            allowed[own[side][order], side] = np.minimum(counts[side][order], other)
    if (allowed == sizes).all():
        return rows
    turn = pd.Series(rng.random(len(rows))).groupby(unit).rank().to_numpy()
    kept = turn <= allowed.ravel()[unit]
    notes.append(
        f"So that both sets have like numbers of images a patient, {count(int((~kept).sum()), 'image')} "
        "chosen at random did not enter the test statistic. Every patient did."
    )
    return rows[kept]
