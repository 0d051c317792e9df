"""What a shift test returns. Plain values only: a result is stored as JSON and redrawn without its images."""

from dataclasses import dataclass, field
from enum import StrEnum

from .settings import Settings


class Verdict(StrEnum):
    SHIFT = "shift"
    NO_SHIFT = "no shift"
    TOO_FEW = "too few patients"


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
class FeatureMap:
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
    """property, attribute, outputs, group or new group."""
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
    feature_map: FeatureMap = field(default_factory=FeatureMap, repr=False)
    versions: dict[str, str] = field(default_factory=dict, repr=False)
    unit: str = "image"
    """What `Counts` count. "case" where the test had no images."""
    blind: bool = False
    """Whether neither images nor the model's outputs could be compared, though a set has outputs."""

    @property
    def shifted(self) -> bool:
        return self.verdict is Verdict.SHIFT
