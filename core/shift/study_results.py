"""What the robustness study and the planner return. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass, field

from ..views import View

CLEAN, WHOLE = "Clean", "All images"
STUDIES = {
    "corruptions": "Corruptions by class",
    "deployment": "Deployment by class",
    "overlap": "Class overlap",
}
TARGET = 0.8
"""The detection rate that the planner aims for."""


@dataclass(frozen=True)
class Cell:
    """One class under one corruption. `csg` is None where the class is missing or too small on a side."""

    row: str
    column: str
    images: tuple[int, int]
    csg: float | None = None
    spread: float | None = None
    pvalue: float | None = None
    accuracy: float | None = None
    non_iid: float | None = None


@dataclass(frozen=True)
class Panel:
    """The heatmap of one set."""

    title: str
    cells: list[Cell]
    previews: list[View] = field(default_factory=list)
    against_clean: bool = False
    """Whether a p-value compares the changed images with their own clean versions, and not with the reference."""


@dataclass(frozen=True)
class Overlap:
    title: str
    classes: list[str]
    score: float
    spread: float
    similarity: list[list[float]]
    spectrum: list[float]


@dataclass(frozen=True)
class RobustnessResult:
    study: str
    """corruptions, deployment or overlap."""
    features: str
    balanced: bool
    seed: int
    panels: list[Panel] = field(default_factory=list)
    overlaps: list[Overlap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Rate:
    patients: int
    training_patients: int
    rate: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    """One test under one shift."""

    test: str
    shift: str
    by_test_size: list[Rate]
    by_training_size: list[Rate]
    needed: int | None
    """Deployment patients for four detections in five, those for training included."""


@dataclass(frozen=True)
class PowerResult:
    curves: list[Curve]
    false_alarms: dict[str, Rate]
    reference_patients: int
    repeats: int
    alpha: float
    seed: int
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
