"""What a shift test returns. Plain values only: a result is stored as JSON and redrawn without its images."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from ..errors import InputError
from ..networks.model_settings import NETWORKS
from ..wording import listing
from .methods import METHODS

FEWEST_PATIENTS = 5
MOST_PERMUTATIONS = 20_000
SMALLEST_ALPHA = 0.0005


class Verdict(StrEnum):
    SHIFT = "shift"
    NO_SHIFT = "no shift"
    TOO_FEW = "too few patients"


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    alpha: float = 0.05
    seed: int = 0
    permutations: int | None = None
    """By default 999, or more where alpha needs it."""
    crop: bool = False
    network: str | None = None
    """Train C2ST or MMDD end to end with this network, in place of a head on cached features."""
    resolution: int | None = None
    epochs: int = 25
    training_share: float = 0.5
    """Of the patients, for the tests that train."""

    def __post_init__(self) -> None:
        fewest = round(1 / self.alpha) - 1 if SMALLEST_ALPHA <= self.alpha < 1 else 0
        trainers = [name for name, method in METHODS.items() if method.trains]
        rules = {
            f"The method must be one of {listing(METHODS)}, not '{self.method}'": (self.method in METHODS),
            f"The false-alarm rate alpha must be from {SMALLEST_ALPHA} to below 1, not {self.alpha}": (
                SMALLEST_ALPHA <= self.alpha < 1
            ),
            f"The seed must be from 0 to {2**32 - 1}, not {self.seed}": 0 <= self.seed < 2**32,
            f"Permutations must be from {fewest} to {MOST_PERMUTATIONS} at this alpha, not {self.permutations}": (
                self.permutations is None or max(fewest, 1) <= self.permutations <= MOST_PERMUTATIONS
            ),
            f"The network must be one of {listing(NETWORKS)}, not '{self.network}'": (
                self.network is None or self.network in NETWORKS
            ),
            f"Only {listing(trainers)} train a network; choose one of them, or name no network": (
                self.network is None or self.method in trainers
            ),
            f"The resolution must be from 32 to 1024 and needs a network, but is {self.resolution}": (
                self.resolution is None or (32 <= self.resolution <= 1024 and self.network is not None)
            ),
            f"The training share must be between 0 and 1, not {self.training_share}": 0
            < self.training_share
            < 1,
            f"Epochs must be from 1 to 1000, not {self.epochs}": 1 <= self.epochs <= 1000,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule + ".")


def look_settings(settings: Settings, horizon: int) -> Settings:
    """With one look's share of the budget as alpha."""
    if not 1 <= horizon <= settings.alpha / SMALLEST_ALPHA:
        raise InputError(
            f"At a budget of {settings.alpha:g}, the horizon must be from 1 to {settings.alpha / SMALLEST_ALPHA:.0f} "
            f"batches, not {horizon}. Shorten it, or raise the budget."
        )
    return replace(settings, alpha=settings.alpha / horizon)


@dataclass(frozen=True)
class Evidence:
    """One of the statistics that a test combined, with its own uncorrected p-value."""

    name: str
    pvalue: float


@dataclass(frozen=True)
class Counts:
    images: int
    patients: int
    tested_images: int = 0
    tested_patients: int = 0


@dataclass(frozen=True)
class Landscape:
    """Where the two sets lie in feature space. Images are named by the hash of their pixels."""

    reference_points: list[tuple[float, float]] = field(default_factory=list)
    deployment_points: list[tuple[float, float]] = field(default_factory=list)
    most_typical: list[str] = field(default_factory=list)
    least_typical: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Mix:
    """A group's share, or a number's mean, in both sets."""

    column: str
    group: str | None
    basis: str
    """counted or estimated. Where the table lacks the column: hidden if images do not reveal it, and withheld if
    the images themselves have changed."""
    reference: float
    deployment: float | None = None
    low: float | None = None
    high: float | None = None
    counts: str = "patients"
    """What the figures count: patients or images."""


@dataclass(frozen=True)
class Cause:
    kind: str
    """property, attribute, group or new group."""
    subject: str
    sentence: str
    rose: bool
    examples: list[str] = field(repr=False)
    reference: list[float] = field(repr=False)
    deployment: list[float] = field(repr=False)
    """One value for each set; or, with `bins`, a histogram."""
    bins: list[float] = field(default_factory=list, repr=False)
    interval: tuple[float, float] | None = None
    measure: str = ""
    along_with: list[str] = field(default_factory=list)
    """Attributes that go with this one in the reference, and moved too."""
    where: str = ""
    """A sentence on the group of the deployment table, such as a site, in which the change is concentrated."""
    counts: str = "patients"
    """What a share or an average counts: patients or images."""


@dataclass(frozen=True)
class Expectation:
    """The model's accuracy in the reference, and under the deployment set's mix of one attribute."""

    column: str
    reference: float
    expected: float
    low: float
    high: float
    threshold: float | None = None
    """The score from which the model calls an image positive, if it has such an operating point."""


@dataclass(frozen=True)
class Explanation:
    causes: list[Cause] = field(default_factory=list)
    """The likeliest first. Empty unless there is a shift."""
    mix: list[Mix] = field(default_factory=list, repr=False)
    expectation: Expectation | None = None
    newcomers: list[Mix] = field(default_factory=list)
    """Groups of the deployment table, such as a manufacturer, that the reference's table hardly has."""
    typical: str = field(default="", repr=False)
    """A reference picture to hold the examples against."""


@dataclass(frozen=True)
class ShiftResult:
    verdict: Verdict
    pvalue: float
    """1 when there were too few patients to test."""
    settings: Settings
    reference: Counts
    deployment: Counts
    effect_size: float | None = None
    """Shown one image from each set, how often a classifier picks the deployment one: 0.5 is guessing."""
    statistic: float | None = None
    statistic_name: str = ""
    null_distribution: list[float] = field(default_factory=list, repr=False)
    evidence: list[Evidence] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    explanation: Explanation = field(default_factory=Explanation)
    landscape: Landscape = field(default_factory=Landscape, repr=False)
    versions: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def shifted(self) -> bool:
        return self.verdict is Verdict.SHIFT
