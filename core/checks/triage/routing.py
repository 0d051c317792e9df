"""Score images with what was fitted, and send each down one of three routes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy.special import logsumexp

from ... import progress
from ...networks.arrays import array
from ...networks.device import device, tensor
from ...networks.learners import feature_head, image_network
from ...networks.scaling import Scaling
from ...networks.weights import normalised, without_prefix
from .distances import State, distances, subject_distance
from .fitting import FOLDS, HIDDEN, NETWORK_NAMES, head_inputs, network_scores
from .result import DISCARD, REVIEW, TRUST, FitSettings, Policy

_DISTANCES = ("appearance", "texture", "properties", "neighbours")
# How far from the reference's own images toward generated ones an image stops being of the same kind.
_KIND_BOUNDARY = 0.37


def quantile(values: pd.Series, weights: pd.Series, level: float) -> float:
    """With each patient counting once, and the allowance that a finite sample of patients needs."""
    corrected = min(level * (1 + 1 / weights.sum()), 1)
    return float(np.quantile(values, corrected, weights=weights, method="inverted_cdf"))


@dataclass(frozen=True)
class Router:
    state: State
    calibration: pd.DataFrame
    settings: FitSettings
    classes: int

    @cached_property
    def _members(self) -> list[tuple[State, dict[str, torch.nn.Module]]]:
        return [
            (
                without_prefix(self.state, f"{number}.distances", device()),
                {name: self._network(f"{number}.{name}") for name in NETWORK_NAMES},
            )
            for number in range(1 if self.settings.network else FOLDS)
        ]

    def _network(self, prefix: str) -> torch.nn.Module:
        if self.settings.network:
            network = image_network(self.settings.network, self.classes)
        else:
            network = feature_head(len(self.state["centre"]), self.classes, HIDDEN)
        network.load_state_dict(without_prefix(self.state, prefix, device()))
        return network.to(device()).eval()

    def raw_scores(
        self,
        features: np.ndarray,
        properties: np.ndarray,
        member: np.ndarray,
        load: Callable[[np.ndarray], np.ndarray],
    ) -> tuple[pd.DataFrame, np.ndarray]:
        """The scores and the classifier's logits. One member scores each image, as in calibration."""
        parts, logits = list[pd.DataFrame](), np.empty((len(features), self.classes), np.float32)
        scaling = Scaling(self.state["centre"].to(device()), self.state["spread"].to(device()))
        size = 16 if self.settings.network else 4096
        for number, (fitted, networks) in enumerate(self._members):
            own = np.flatnonzero(member % len(self._members) == number)
            for rows in (own[start : start + size] for start in range(0, len(own), size)):
                progress.report("Scoring images", sum(map(len, parts)), len(features))
                values = tensor(features[rows])
                scores = distances(fitted, values, tensor(properties[rows]))
                inputs = (
                    normalised(tensor(load(rows))) if self.settings.network else head_inputs(scaling, values)
                )
                with torch.no_grad():
                    outputs = {name: array(network(inputs)) for name, network in networks.items()}
                for name, output in outputs.items():
                    scores |= network_scores(name, output)
                logits[rows] = outputs["classifier"]
                scores["kind"] = subject_distance(values, self.state["right_kind"])
                scores["wrong_kind"] = subject_distance(values, self.state["wrong_kind"])
                parts.append(pd.DataFrame(scores, index=rows))
        return pd.concat(parts).sort_index(), logits

    def _standardised(self, raw: pd.DataFrame) -> pd.DataFrame:
        """0 is the reference's median and 1 its 90th percentile."""
        names = [*_DISTANCES, "detector"] if self.state["knows_other_domain"] else list(_DISTANCES)
        middle, high = (self.calibration[names].quantile(level) for level in (0.5, 0.9))
        return (raw[names] - middle) / (high - middle + 1e-6)

    def scores(self, raw: pd.DataFrame, policy: Policy) -> tuple[pd.Series, pd.Series]:
        """The two scores that the rule compares with its thresholds: for review, and for discarding."""
        if policy.rule == "paper":
            return raw["detector"] / np.log(10), raw["classifier"] / np.log(10)
        # A soft maximum: one clear sign is enough, and several weak ones add up.
        return pd.Series(logsumexp(2 * self._standardised(raw), axis=1) / 2, index=raw.index), raw["kind"]

    def thresholds(self, policy: Policy) -> tuple[float, float]:
        review, discard = self.scores(self.calibration, policy)
        weights = self.calibration["weight"]
        if policy.rule == "paper":
            # Both networks flag the same share, and together no more than the reviewer allowed.
            jointly = pd.concat([review, discard], axis=1).rank(pct=True).max(axis=1)
            level = quantile(jointly, weights, 1 - policy.review_share)
            return float(review.quantile(level, "lower")), float(discard.quantile(level, "lower"))
        usual = float(discard.median())
        boundary = usual + _KIND_BOUNDARY * (float(self.state["generated_distance"]) - usual)
        review_from = quantile(review, weights, 1 - policy.review_share)
        return review_from, max(boundary, float(discard.quantile(0.998)))

    def route(self, raw: pd.DataFrame, policy: Policy) -> pd.DataFrame:
        review, discard = self.scores(raw, policy)
        review_from, discard_from = self.thresholds(policy)
        unusual, discarded = review > review_from, discard > discard_from
        reason = pd.Series("detector", index=raw.index)
        if policy.rule == "combined":
            discarded = unusual & (discarded | (raw["wrong_kind"] < raw["kind"]))
            reason = self._standardised(raw).idxmax(axis=1)
        return pd.DataFrame(
            {
                "route": np.select([discarded, unusual], [DISCARD, REVIEW], TRUST),
                "reason": np.select([discarded, unusual], ["kind", reason], ""),
                "review_score": review,
                "discard_score": discard,
                "classifier_mi": np.exp(raw["classifier"]),
                "detector_mi": np.exp(raw["detector"]),
                "mahalanobis": np.sqrt(np.expm1(raw["appearance"])),
                "softmax_doubt": raw["softmax"],
            }
        )
