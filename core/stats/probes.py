"""Linear read-outs of the features, always scored on patients that they were not fitted on."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import pandas as pd
from scipy.special import expit

from ..cases.privacy import patients_with_each
from ..networks.arrays import Array, array, cholesky, placed, solved, zeros
from ..wording import first_spellings
from .limits import FEWEST_PATIENTS
from .pairing import FOLDS, Pair

RIDGE = 0.6
_MOST_GROUPS_A_COLUMN = 10
_MOST_PROBES = 64
_RAREST_GROUP = 0.02


@dataclass(frozen=True)
class Target:
    """One thing to predict: a numeric column, or membership of one group of a column."""

    column: str
    group: str | None
    values: np.ndarray
    """For every row of the pair; NaN where unknown."""


def cross_fitted(
    features: Array, targets: np.ndarray, weight: np.ndarray, fold: np.ndarray, ridge: float = RIDGE
) -> np.ndarray:
    """Ridge predictions for every row, from a model fitted on the weighted rows of the other folds."""
    # Fold by fold, so that each is one stretch of rows.
    teaching = np.flatnonzero(weight > 0)
    teaching = teaching[np.argsort(fold[teaching], kind="stable")]
    ends: list[int] = np.searchsorted(fold[teaching], range(FOLDS + 1)).tolist()
    y, weights = targets[teaching], weight[teaching]
    x, root = features[placed(teaching)], np.sqrt(weights)[:, None]
    centre = placed(weights / weights.sum()) @ x
    x -= centre
    x *= placed(root)
    few_rows = len(x) < x.shape[1]
    # Each fold's own products, where those are the smaller ones.
    parts = [] if few_rows else [x[start:end].T @ x[start:end] for start, end in pairwise(ends)]
    gram, predictions = x @ x.T if few_rows else sum(parts), np.zeros(targets.shape)
    for held_out, (start, end) in enumerate(pairwise(ends)):
        if not len(inside := np.r_[:start, end : len(x)]):
            continue
        mean = np.average(y[inside], axis=0, weights=weights[inside])
        residual = (y - mean) * root
        residual[start:end] = 0
        if few_rows:
            factor = cholesky(_without(gram, start, end), ridge)
            residual[inside] = array(solved(factor, placed(residual[inside])))
            slopes = (placed(residual).T @ x).T
        else:
            slopes = solved(cholesky(gram - parts[held_out], ridge), (placed(residual).T @ x).T)
        rows = np.flatnonzero(fold == held_out)
        predictions[rows] = array((features[placed(rows)] - centre) @ slopes) + mean
    return predictions


def _without(matrix: Array, start: int, end: int) -> Array:
    """A copy that lacks those rows and columns."""
    kept = zeros(matrix, *[len(matrix) - end + start] * 2)
    for (to_rows, rows), (to_columns, columns) in product(
        [(slice(start), slice(start)), (slice(start, None), slice(end, None))], repeat=2
    ):
        kept[to_rows, to_columns] = matrix[rows, columns]
    return kept


def centred_within_folds(values: np.ndarray, weight: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each fold has a model of its own, and so an offset of its own."""
    share = weight[:, None] * (fold[:, None] == np.arange(FOLDS))
    return values - (share.T @ values / share.sum(0).clip(min=1e-12)[:, None])[fold]


def attribute_targets(pair: Pair) -> list[Target]:
    """What the reference's attributes offer to learn. Identifiers and rare groups offer nothing."""
    targets = []
    for column, values in pair.pooled.attributes.items():
        known = values.notna().to_numpy() & ~pair.deployed
        if pd.api.types.is_numeric_dtype(values[known].infer_objects()) and values[known].nunique() > 2:
            numbers = pd.to_numeric(values, errors="coerce").to_numpy(float, na_value=np.nan)
            if len(set(pair.patient[known])) >= FEWEST_PATIENTS:
                targets.append(Target(str(column), None, numbers))
            continue
        groups = group_names(values)
        patients = patients_by_group(groups[known], pair.patient[known])
        common = patients[patients >= max(FEWEST_PATIENTS, _RAREST_GROUP * patients.sum())]
        chosen = list(common.sort_values(ascending=False, kind="stable").index[:_MOST_GROUPS_A_COLUMN])
        if len(patients) == 2 and len(chosen) == 2:
            chosen = [min(chosen, key=_how_ordinary)]
        elif len(patients) <= 2:
            chosen = []
        targets += [
            Target(str(column), name, np.where(values.isna(), np.nan, groups == name)) for name in chosen
        ]
    return sorted(targets, key=lambda target: target.column)[:_MOST_PROBES]


def group_names(values: pd.Series) -> np.ndarray:
    """In the first spelling of each, since the two tables may differ. NaN where unknown."""
    codes, written = pd.factorize(values)
    return np.array([*first_spellings(written.tolist()).values(), np.nan], dtype=object)[codes]


def patients_by_group(groups: np.ndarray, patient: np.ndarray) -> pd.Series:
    """How many each group has, in the order of the names. Unknown values are no group."""
    codes, names = pd.factorize(groups, sort=True)
    return pd.Series(patients_with_each(codes, len(names), patient), pd.Index(names, dtype=object))


def _how_ordinary(group: str) -> tuple[bool, str]:
    """Of two groups one says it all: 'poor' rather than 'good', and otherwise the first by name."""
    return group.casefold() in ("0", "no", "false", "good", "normal", "none", "no finding"), group


@dataclass(frozen=True)
class Probes:
    targets: list[Target]
    scores: np.ndarray
    """Rows of the pair by targets, centred within each fold."""
    skill: np.ndarray
    """The correlation of score and truth over held-out reference patients."""
    revealed: np.ndarray
    """Whether that correlation is beyond chance, so that the images reveal the attribute."""
    means: np.ndarray
    """Each target's mean over the reference's patients."""

    def only_revealed(self) -> "Probes":
        seen = self.revealed
        targets = [target for target, revealed in zip(self.targets, seen, strict=True) if revealed]
        return Probes(targets, self.scores[:, seen], self.skill[seen], seen[seen], self.means[seen])

    def beliefs(self) -> np.ndarray:
        """The scores; for a group, the chance of belonging to it, which shows a change of its share best.

        That chance is Bayes' rule for two normal distributions as far apart as the probe's skill implies.
        """
        beliefs = self.scores.copy()
        for index, target in enumerate(self.targets):
            if target.group is not None:
                skill, share = self.skill[index], self.means[index]
                standard = beliefs[:, index] / beliefs[:, index].std(ddof=1)
                gap = skill / np.sqrt(share * (1 - share))
                evidence = gap * (standard - gap * (0.5 - share)) / (1 - min(skill**2, 0.9))
                beliefs[:, index] = expit(evidence + np.log(share / (1 - share)))
        return beliefs


def fit_probes(pair: Pair, fold: np.ndarray) -> Probes:
    targets = attribute_targets(pair)
    if not (targets and pair.has_images):
        nothing = np.zeros(len(targets))
        return Probes(targets, np.zeros((len(pair.period), len(targets))), nothing, nothing > 0, nothing)
    weight = pair.weight * ~pair.deployed
    truth = np.column_stack([target.values for target in targets])
    known = np.isfinite(truth) * weight[:, None]
    truth = np.nan_to_num(truth)
    means = (known * truth).sum(0) / known.sum(0)
    # An unknown value stands at the mean, where it pulls the fit in no direction.
    truth = np.where(known > 0, truth - means, 0)
    truth /= np.sqrt((known * truth**2).sum(0) / known.sum(0))
    scores = cross_fitted(pair.all_features, truth, weight, fold)
    held_out = centred_within_folds(scores, weight, fold)
    power = (known * held_out**2).sum(0) * (known * truth**2).sum(0)
    skill = (known * held_out * truth).sum(0) / np.sqrt(power + 1e-30)
    revealed = skill > 3 / np.sqrt(known.sum(0))
    return Probes(targets, centred_within_folds(scores, pair.weight, fold), skill, revealed, means)
