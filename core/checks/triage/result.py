"""Triage's settings and result. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass, field

from ...cases.preprocessing import Preprocessing
from ...errors import InputError
from ...networks.model_settings import NETWORKS
from ...wording import listing

DECISIONS = ("Use the model's answer", "Graded by a person", "Retake or reject")
OUTLIER_ROLES = ("other source", "unrelated")
TRUST, REVIEW, DISCARD = ROUTES = ("trust", "review", "discard")
RULES = {"combined": "Combined scores", "paper": "The paper's rule"}
REASONS = {
    "": "Like the reference",
    "appearance": "Unusual appearance",
    "texture": "Unusual colour or texture",
    "properties": "Unusual exposure, focus or noise",
    "neighbours": "No close match in the reference",
    "detector": "Like the other source",
    "kind": "Not this kind of image",
}


@dataclass(frozen=True)
class FitSettings(Preprocessing):
    seed: int = 0
    network: str | None = None
    """Train the Dirichlet networks end to end, in place of heads on cached features."""
    resolution: int = 256
    epochs: int = 25

    def __post_init__(self) -> None:
        if self.network not in (None, *NETWORKS) or not (32 <= self.resolution <= 1024 and self.epochs >= 1):
            raise InputError(
                f"Triage trains one of {listing(NETWORKS)}, at 32 to 1024 pixels, for 1 or more epochs."
            )


@dataclass(frozen=True)
class Policy:
    review_share: float = 0.05
    """The share of normal images that may go to review."""
    rule: str = "combined"

    def __post_init__(self) -> None:
        if not 0 < self.review_share <= 0.5:
            raise InputError(
                f"The share for review must be above 0 and at most 0.5, not {self.review_share}."
            )
        if self.rule not in RULES:
            raise InputError(f"The rule must be one of {listing(RULES)}, not '{self.rule}'.")


@dataclass(frozen=True)
class TriageOptions:
    settings: FitSettings
    policy: Policy


@dataclass(frozen=True)
class Flagged:
    """An image that is not trusted."""

    picture: str
    route: str
    reason: str
    nearest: list[str]
    logits: list[float]
    """The Dirichlet classifier's."""
    answer: str = ""
    """The monitored model's, in words. Empty if it gave none, and in a run of format 2."""


@dataclass(frozen=True)
class Distribution:
    """Histograms of one score, and its threshold."""

    bins: list[float]
    reference: list[float]
    deployment: list[float]
    threshold: float


@dataclass(frozen=True)
class TriageResult:
    counts: dict[str, int]
    policy: Policy
    settings: FitSettings
    classes: list[str]
    review_scores: Distribution
    discard_scores: Distribution
    queue: list[Flagged] = field(repr=False)
    """For review, then discarded; the most unusual first."""
    routes: dict[str, list] = field(repr=False)
    """Columns with a row for every image: picture, route, reason and the scores."""
    referral: list[tuple[float, float]] = field(default_factory=list, repr=False)
    """With labels: the share referred, and the error rate on the rest."""
    referral_of: str = ""
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
