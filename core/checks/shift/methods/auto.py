"""The default test: several aspects of the images, judged on one set of permutations.

The weights and constants were chosen without the held-out shifts of benchmarks/shifts.py.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtri

from ....networks.arrays import Array, array, placed
from ....stats.kernels import Spread, cosines, neighbourhoods, principal_components
from ....stats.limits import FEWEST_PATIENTS
from ....stats.pairing import Pair
from ....stats.permutation import Permutations, Shuffles, TooFewPatientsError, pvalue, pvalues
from ....stats.probes import fit_probes, group_names, patients_by_group
from ....stats.sample import Faults
from ....wording import spoken
from ..result import Evidence
from ..settings import Settings
from .outcome import Outcome, permutation_count

_COMPONENTS, _MOST_GROUPS = 12, 100
_KERNEL_FLOOR, _FAULT_FLOOR = 0.02, 0.004
# At 1 the strongest aspect decides, as in the harmonic mean; toward 0 the aspects add up, as in Fisher's method.
_EXPONENT = 0.8
_CLOSER_FLOOR = 0.03


class _Weights(NamedTuple):
    """Of the aspects that both efforts have."""

    appearance: float
    subtle: float
    unusual: float
    attributes: float
    recorded: float
    mean_output: float
    outputs: float
    acquisition: float


_QUICK = _Weights(0.5, 1.5, 0.25, attributes=5, recorded=3, mean_output=2, outputs=1.5, acquisition=1)
_THOROUGH = _Weights(0.25, 1, 0.25, attributes=16, recorded=10, mean_output=15, outputs=2, acquisition=1.25)


class Aspect(NamedTuple):
    name: str
    weight: float
    statistic: Callable[[Permutations], np.ndarray]


def auto(pair: Pair, settings: Settings, rng: np.random.Generator) -> Outcome:
    permutations = Permutations(pair.shuffles(permutation_count(settings), rng), settings.alpha)
    aspects = aspects_of(pair, permutations.shuffles, rng)
    statistics = [aspect.statistic(permutations) for aspect in aspects]
    combined = combine(statistics, [aspect.weight for aspect in aspects])
    evidence = [Evidence(aspect.name, pvalue(each)) for aspect, each in zip(aspects, statistics, strict=True)]
    return Outcome("Combined evidence", combined, pvalue(combined), np.flatnonzero(pair.tested), evidence)


def aspects_of(pair: Pair, shuffles: Shuffles, rng: np.random.Generator) -> list[Aspect]:
    weights = _THOROUGH if pair.is_thorough else _QUICK
    from_tables = [*_recorded_aspects(pair, weights.recorded), *_output_aspects(pair, weights)]
    if not pair.has_images:
        if not from_tables:
            raise TooFewPatientsError
        return from_tables
    features = pair.features[placed(pair.tested)]
    spread = Spread(features)
    components = pd.DataFrame(array(principal_components(features, _COMPONENTS, rng)))
    tables = {"Image properties": pair.pooled.properties[pair.tested]} if pair.pooled.properties.size else {}
    if pair.pooled.faults:
        tables["Usual faults of acquisition"] = _fault_scores(pair, pair.pooled.faults, spread)
    return [
        _kernel_aspect("Overall appearance", weights.appearance, shuffles, spread.gaussian_kernel()),
        # Here the few directions of large variance no longer drown the others.
        _kernel_aspect(
            "Subtle appearance", weights.subtle, shuffles, spread.whitened_products(_KERNEL_FLOOR)
        ),
        *(_closer_aspects(pair, shuffles, rng) if pair.is_thorough else []),
        _largest_move("Unusual images", weights.unusual, tails(normal_scores(components))),
        *_attribute_aspect(pair, weights.attributes),
        *from_tables,
        *(
            _largest_move(name, weights.acquisition, moves(normal_scores(table)))
            for name, table in tables.items()
        ),
    ]


def _kernel_aspect(name: str, weight: float, shuffles: Shuffles, kernel: Array) -> Aspect:
    between = shuffles.between(kernel)
    return Aspect(name, weight, lambda permutations: permutations.mmd(between))


def _largest_move(name: str, weight: float, columns: Array) -> Aspect:
    return Aspect(name, weight, lambda permutations: permutations.mean_difference(columns).max(axis=1))


def _any_move(name: str, weight: float, columns: Array, prior: np.ndarray | None = None) -> Aspect:
    """Likelihood ratios for a move of each column, averaged under a prior."""
    return Aspect(name, weight, lambda sides: logsumexp(0.4 * sides.mean_difference(columns) ** 2, 1, prior))


def _closer_aspects(pair: Pair, shuffles: Shuffles, rng: np.random.Generator) -> list[Aspect]:
    """With both encoders. They find a change in a subgroup that no column of the reference names."""
    likeness = cosines(Spread(pair.all_features[placed(pair.tested)]).whitened_products(_CLOSER_FLOOR))
    return [
        _kernel_aspect("Appearance to both networks", 5, shuffles, likeness),
        _any_move("Groups of similar images", 2, neighbourhoods(likeness, pair.patient[pair.tested], rng)),
    ]


def _output_aspects(pair: Pair, weights: _Weights) -> list[Aspect]:
    """The mean of a chance shows more or less disease best. The ranks show any other move."""
    if not pair.pooled.outputs.size:
        return []
    outputs = pair.pooled.outputs[pair.tested]
    return [
        _any_move("Mean of the model's outputs", weights.mean_output, outputs.to_numpy(float)),
        _largest_move("Model outputs", weights.outputs, moves(normal_scores(outputs))),
    ]


def _recorded_aspects(pair: Pair, weight: float) -> list[Aspect]:
    """One for each attribute that counts: how far any of its groups, or its ranks, moved."""
    columns = {}
    for name in pair.pooled.counted:
        values, deployed = pair.pooled.attributes[name][pair.tested], pair.deployed[pair.tested]
        known, patient = values.notna().to_numpy(), pair.patient[pair.tested]
        if min(len(set(patient[known & side])) for side in (deployed, ~deployed)) < FEWEST_PATIENTS:
            continue
        if pd.api.types.is_numeric_dtype(values.infer_objects()) and values.nunique() > 2:
            found = ndtri((values.astype(float).rank().to_numpy() - 0.5) / known.sum())[:, None]
        else:
            groups = group_names(values)
            sizes = patients_by_group(groups, patient)
            common = sizes[sizes >= FEWEST_PATIENTS].nlargest(_MOST_GROUPS).index if len(sizes) > 1 else []
            found = np.where(known[:, None], groups[:, None] == np.array(common, dtype=object), np.nan)
        if found.size:
            columns[name] = found

    def aspect(name: str) -> Aspect:
        def statistic(permutations: Permutations) -> np.ndarray:
            return np.abs(permutations.known_mean_difference(columns[name])).max(axis=1)

        return Aspect(f"Recorded {spoken(name)}", weight / len(columns), statistic)

    return list(map(aspect, columns))


def _fault_scores(pair: Pair, faults: Faults, spread: Spread) -> pd.DataFrame:
    """A matched filter for each fault. No patient is scored by what their own image taught."""
    directions = placed(np.concatenate(faults.changes)) / pair.scaling.spread
    products = array(spread.whitened_products(_FAULT_FLOOR, directions))
    products = products.reshape(-1, *faults.changes.shape[:2])
    others = (pair.pooled.patients[pair.tested, None] != faults.patients)[:, :, None]
    return pd.DataFrame((products * others).sum(1) / others.sum(1).clip(min=1))


def combine(statistics: Sequence[np.ndarray], weights: Sequence[float]) -> np.ndarray:
    """One statistic from many: a weighted power mean of their p-values, as its negative logarithm.

    It treats all assignments alike, so its own permutation p-value needs no further correction.
    """
    strengths = [_rarity(each) ** -_EXPONENT for each in statistics]
    return np.log10(np.average(strengths, axis=0, weights=weights)) / _EXPONENT


def _rarity(statistics: np.ndarray) -> np.ndarray:
    """The p-values, continued past the last rank: else an overwhelming aspect would only tie for first."""
    ranked = pvalues(statistics)
    high, higher = np.quantile(statistics, (0.9, 0.98))
    if higher - high <= 1e-4 * np.abs(statistics).mean():
        return ranked
    # Between those quantiles the tail falls to a fifth. Beyond, it falls on as a generalised Pareto one.
    excess = np.clip((statistics - higher) / (higher - high) * np.log(5), 0, 40)
    return np.where(excess > 0, 0.02 * (1 + excess / 4) ** -4, ranked)


def normal_scores(table: pd.DataFrame) -> np.ndarray:
    """Ranks on the scale of a normal distribution, so that no unit and no wild value matters."""
    return ndtri((table.rank().to_numpy() - 0.5) / len(table))


def tails(scores: np.ndarray) -> np.ndarray:
    """Columns that grow with the upper tail, then with the lower: they see a change in a part of a set."""
    return np.exp(np.hstack([scores, -scores]))


def moves(scores: np.ndarray) -> np.ndarray:
    """Columns that grow when the mean rises, when it falls, and with either tail."""
    return np.hstack([scores, -scores, tails(scores)])


def _attribute_aspect(pair: Pair, weight: float) -> list[Aspect]:
    probes = fit_probes(pair, pair.fold).only_revealed()
    if not probes.targets:
        return []
    columns = ", ".join(dict.fromkeys(spoken(target.column) for target in probes.targets))
    # A better probe is likelier to show a shift.
    return [
        _any_move(f"Visible attributes ({columns})", weight, probes.beliefs()[pair.tested], probes.skill**2)
    ]
