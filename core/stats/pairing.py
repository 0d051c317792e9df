"""Pool samples so that, with no shift, their patients are interchangeable.

An ID in both the reference and a batch may be one person, or two sets that were each numbered from 1. Its two
visits are shuffled as two patients. That is exact for two people and cautious for one, whose visits only make
the sides more alike. Leaving one out would skew a set that is numbered class by class, and so raise false alarms.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..networks.arrays import Array, library_of, placed
from ..networks.scaling import Scaling
from ..wording import count
from .kernels import nearest
from .permutation import Shuffles
from .sample import PixelLoader, Sample, joined

MOST_TESTED_A_SIDE = 4000
MOST_POOLED_A_SIDE = 20_000
MOST_A_PATIENT = 32
FOLDS = 5
_STRONG_SHARE = 0.7
# Patient averages vary as 1 / images. Below this gap between samples, matching would only waste images.
_SPREAD_GAP = 0.05
# A patient who is in one set only shows as a shift only among enough others who are shuffled freely too.
_FREE_FOR_EACH_UNSHARED = 4


@dataclass(frozen=True)
class Pair:
    """The reference and the deployment side as one sample, in an order fixed by content."""

    pooled: Sample
    period: np.ndarray
    """0 for the reference, then a number for each deployment batch."""
    patient: np.ndarray
    """Patients numbered from 0; one who is in several sets has one number."""
    membership: np.ndarray
    """For each patient: 1 in the reference only, 2 on the deployment side only, 3 in both."""
    paired: np.ndarray
    """For each patient, whether their two visits are compared with each other."""
    recurring: bool
    """Whether any ID came in several sets."""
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

    @property
    def has_images(self) -> bool:
        return self.pooled.features.shape[1] > 0

    @cached_property
    def deployed(self) -> np.ndarray:
        return self.period > 0

    @cached_property
    def scaling(self) -> Scaling:
        """Fitted without regard to side."""
        return self._scaling_of(placed(self.pooled.features))

    def _scaling_of(self, features: Array) -> Scaling:
        return Scaling(0, 1) if self.pooled.is_scaled else Scaling.of(features)

    @cached_property
    def features(self) -> Array:
        return self.scaling(placed(self.pooled.features))

    @property
    def is_thorough(self) -> bool:
        return self.pooled.strong_features is not None

    @cached_property
    def all_features(self) -> Array:
        """Of both encoders, where there are two."""
        if self.pooled.strong_features is None:
            return self.features
        strong = placed(self.pooled.strong_features)
        strong = self._scaling_of(strong)(strong) * _STRONG_SHARE**0.5
        return library_of(strong).concat([self.features * (1 - _STRONG_SHARE) ** 0.5, strong], axis=1)

    @cached_property
    def unit(self) -> np.ndarray:
        """A number for each patient in each set."""
        return self.patient * (self.period.max() + 1) + self.period

    @cached_property
    def weight(self) -> np.ndarray:
        """Row weights under which every patient counts once in each set."""
        return 1 / np.bincount(self.unit)[self.unit]

    def shuffles(self, count: int, rng: np.random.Generator, rows: np.ndarray | None = None) -> Shuffles:
        """Of these rows; by default of all that are tested."""
        rows = self.tested if rows is None else rows
        return Shuffles(self.patient[rows], self.period[rows], count, rng, self.paired)

    def pictures_of(self, ranked: np.ndarray, most: int) -> list[str]:
        """The first of these rows, one a patient."""
        first = np.sort(np.unique(self.patient[ranked], return_index=True)[1])
        rows: np.ndarray = ranked[first[:most]]
        return list(map(str, self.pooled.pictures[rows]))


def pair_up(
    reference: Sample,
    deployment: Sample | Sequence[Sample],
    rng: np.random.Generator,
    load: PixelLoader | None = None,
    most_tested: int = MOST_TESTED_A_SIDE,
) -> Pair:
    samples = [reference, *([deployment] if isinstance(deployment, Sample) else deployment)]
    notes, unit = list[str](), reference.unit
    distinct = _distinct_rows(samples, notes)
    recurring = bool(distinct.drop_duplicates(["patient", "period"])["patient"].duplicated().any())
    latest = _in_latest_batch(distinct, notes, unit)
    rows = _at_most(latest, MOST_POOLED_A_SIDE, rng)
    rows = rows.assign(patient=pd.factorize(rows["patient"])[0])
    patient, period = rows["patient"].to_numpy(), rows["period"].to_numpy()
    parts = [sample.take(rows["row"].to_numpy()[period == i]) for i, sample in enumerate(samples)]
    pooled = joined(*parts)
    membership = (np.bincount(patient, period == 0) > 0) + 2 * (np.bincount(patient, period > 0) > 0)
    paired = _paired(pooled.features, patient, period > 0, membership == 3, rng)
    matched = _matched(rows, len(samples), paired, rng, notes, unit)
    tested = _at_most(matched, most_tested, rng)
    if len(rows) < len(latest) or len(tested) < len(matched):
        notes.append(
            "To bound time and memory, the test used a random subsample of patients with about "
            f"{most_tested:,} {unit}s a set."
        )
    if shared := int((membership == 3).sum()):
        notes.append(
            f"Both sets include {count(shared, 'patient')} with the same identifier. They count in each set, in a "
            "way that holds whether they are the same people or only share a number."
        )
    fold, even_fold = (deal(kinds, FOLDS, rng)[patient] for kinds in (0 * membership, membership))
    return Pair(
        pooled=pooled,
        period=period,
        patient=patient,
        membership=membership,
        paired=paired,
        recurring=recurring,
        tested=rows.index.isin(tested.index),
        fold=fold,
        even_fold=even_fold,
        notes=notes,
        reference_outputs=parts[0].outputs,
        load=load,
    )


def deal(kinds: np.ndarray, hands: int, rng: np.random.Generator) -> np.ndarray:
    """A random hand for each item, with every kind spread evenly over the hands."""
    dealt = np.empty(len(kinds), dtype=np.intp)
    dealt[np.lexsort((rng.random(len(kinds)), kinds))] = np.arange(len(kinds)) % hands
    return dealt


def _distinct_rows(samples: list[Sample], notes: list[str]) -> pd.DataFrame:
    """Each picture once, where it first appears. A copy shows that two patient IDs are one person."""
    rows = pd.DataFrame(
        {
            "period": np.repeat(np.arange(len(samples)), [len(sample) for sample in samples]),
            "row": np.concatenate([np.arange(len(sample)) for sample in samples]),
            "patient": np.concatenate([sample.patients for sample in samples]),
            "picture": np.concatenate([sample.pictures for sample in samples]),
            "rank": np.concatenate([np.zeros(len(s)) if s.ranks is None else s.ranks for s in samples]),
        }
    ).sort_values(["period", "rank", "picture"], kind="stable", ignore_index=True)
    unit = samples[0].unit
    repeated = rows.duplicated(["period", "picture"])
    copied = rows.duplicated("picture") & ~repeated
    if repeated.any():
        notes.append(f"{count(int(repeated.sum()), unit)} repeated another of the same set and counted once.")
    if copied.any():
        notes.append(
            f"The sets overlap: {count(int(copied.sum()), unit)} of the {len(rows) - len(samples[0]):,} from "
            f"deployment had been seen before. These copies were left out, and the figures describe the other {unit}s."
        )
        owner = rows.groupby("picture")["patient"].transform("first")
        same_person = dict(zip(rows["patient"][copied], owner[copied], strict=True))
        renamed = rows["patient"].map(lambda patient: same_person.get(patient, patient))
        rows["patient"] = rows["patient"].mask(rows["period"] > 0, renamed)
    return rows[~(repeated | copied)]


def _in_latest_batch(rows: pd.DataFrame, notes: list[str], unit: str) -> pd.DataFrame:
    """Each ID in the last batch that has it. The visits of one patient must not add up as separate evidence."""
    kept, later = (rows["period"] == 0).to_numpy(copy=True), set[object]()
    for period in np.unique(rows["period"][~kept])[::-1]:
        batch = (rows["period"] == period).to_numpy()
        patients = set(rows["patient"][batch])
        # What remains of two batches that were numbered anew is the end of the longer list, and no fair sample.
        if len(patients & later) <= min(len(patients), len(later)) / 2:
            kept |= batch & ~rows["patient"].isin(later).to_numpy()
            later |= patients
    if not kept.all():
        notes.append(
            "Patient identifiers recur between batches, so the evidence leaves out "
            f"{count(int((~kept).sum()), unit)} of earlier ones. If each batch is numbered anew, give every "
            "patient an identifier of their own."
        )
    return rows[kept]


def _at_most(rows: pd.DataFrame, images: int, rng: np.random.Generator) -> pd.DataFrame:
    """Whole patients at random, up to about this many images a side. All sets take patients in one order."""
    deployed = rows["period"] > 0
    if max(deployed.sum(), (~deployed).sum()) <= images:
        return rows
    codes, patients = pd.factorize(rows["patient"])
    turn = pd.Series(rng.permutation(len(patients))[codes], index=rows.index)
    # Batches take turns, so that a small one stays whole beside large ones.
    # "min" lets the last patient finish, and so keeps one whose own images pass the limit.
    turn = turn.groupby(rows["period"]).rank(method="min")
    return rows[turn.groupby(deployed).rank(method="min") <= images]


def _paired(
    features: np.ndarray,
    patient: np.ndarray,
    deployed: np.ndarray,
    shared: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """The patients who were evidently imaged twice, where the sets are of nearly the same people.

    Comparing a patient with themselves finds far smaller changes, but it is blind to who came back, and it
    misleads where equal IDs are two people. So most of their images must be nearest to their other visit.
    """
    paired = np.zeros(len(shared), dtype=bool)
    most = shared.sum() - _FREE_FOR_EACH_UNSHARED * (~shared).sum()
    if most <= 0 or not features.shape[1]:
        return paired
    offered = rng.permutation(np.flatnonzero(shared))[: min(most, MOST_TESTED_A_SIDE)]
    rows, visit = np.flatnonzero(np.isin(patient, offered)), 2 * patient + deployed
    found = nearest(features[rows], features, 1, groups=(visit[rows], visit))[1][:, 0]
    recognised = np.bincount(patient[rows], patient[found] == patient[rows], len(shared))
    sizes = np.bincount(visit, minlength=2 * len(shared)).reshape(-1, 2)
    # The two visits trade places, so they must be of one size.
    return (recognised > sizes.sum(axis=1) / 2) & (sizes[:, 0] == sizes[:, 1])


def _matched(
    rows: pd.DataFrame,
    periods: int,
    paired: np.ndarray,
    rng: np.random.Generator,
    notes: list[str],
    noun: str,
) -> pd.DataFrame:
    """Drop images at random until all sets have the same spread of images a patient.

    The average of four images varies less than one image does, which a permutation would read as a shift.
    """
    unit = rows["patient"].to_numpy() * periods + rows["period"].to_numpy()
    sizes = np.bincount(unit, minlength=periods * len(paired)).reshape(-1, periods)
    allowed = np.minimum(sizes, MOST_A_PATIENT)
    members = {p: own for p in range(periods) if len(own := np.flatnonzero((sizes[:, p] > 0) & ~paired))}
    counts = {p: allowed[own, p] for p, own in members.items()}
    if len(counts) > 1 and np.ptp([np.mean(1 / each) for each in counts.values()]) > _SPREAD_GAP:
        for p, own in members.items():
            quantiles = (np.arange(len(own)) + 0.5) / len(own)
            least = [np.sort(each)[(quantiles * len(each)).astype(int)] for each in counts.values()]
            allowed[own[np.lexsort((rng.random(len(own)), counts[p]))], p] = np.min(least, axis=0)
    if (allowed == sizes).all():
        return rows
    turn = pd.Series(rng.random(len(rows))).groupby(unit).rank().to_numpy()
    kept = turn <= allowed.ravel()[unit]
    notes.append(
        f"The sets differ in {noun}s a patient, which could pass for a shift. To even that out, the test left out "
        f"{count(int((~kept).sum()), noun)} at random, and no patient."
    )
    return rows[kept]
