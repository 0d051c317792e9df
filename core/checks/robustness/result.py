"""The robustness study's options and result. Plain values only, as they are stored as JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...cases.pixels.corruptions import PAPER_CORRUPTIONS, Corruption
from ...cases.preprocessing import Preprocessing
from ...cases.views import View
from ...errors import InputError
from ...wording import listing

CLEAN, WHOLE = "Clean", "All images"
STUDIES = {
    "corruptions": "Corruptions by class",
    "deployment": "Deployment by class",
    "overlap": "Class overlap",
}


@dataclass(frozen=True)
class RobustnessOptions(Preprocessing):
    study: str = "corruptions"
    features: str = "pixels"
    balanced: bool = True
    seed: int = 0
    cleanlab: bool = False
    corruptions: Sequence[Corruption] = PAPER_CORRUPTIONS

    def __post_init__(self) -> None:
        if self.study not in STUDIES:
            raise InputError(f"The study must be one of {listing(STUDIES)}, not '{self.study}'.")
        if self.features not in ("pixels", "encoder"):
            raise InputError(f"The features must be 'pixels' or 'encoder', not '{self.features}'.")

    def roles(self, sets: int) -> list[str]:
        if self.study != "deployment":
            return ["reference", *(f"set {number}" for number in range(2, sets + 1))]
        if sets != 2:
            raise InputError(
                f"The study 'deployment' takes two sets, not {sets}. Give the reference and one more."
            )
        return ["reference", "deployment"]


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
    distance: float | None = None
    """The size of what the test measures, from 0 to 1. Unlike CSG, it shows noise."""


@dataclass(frozen=True)
class Examples:
    """Of one class: the pictures that a cell shows."""

    reference: list[str]
    changed: list[str]


@dataclass(frozen=True)
class Panel:
    """The heatmap of one set."""

    title: str
    cells: list[Cell]
    previews: list[View] = field(default_factory=list)
    against_clean: bool = False
    """Whether a p-value compares the changed images with their own clean versions, and not with the reference."""
    examples: dict[str, Examples] = field(default_factory=dict)

    def views_of(self, row: str, column: str) -> dict[str, list[View]]:
        """A cell's images under a title, below those that they are compared with. A run of format 2 kept none."""
        if not (own := self.examples.get(row)):
            return {}
        corruption = next((view.corruption for view in self.previews if view.caption == column), None)
        changed = [View(picture, corruption=corruption) for picture in own.changed]
        if corruption:
            return {CLEAN: list(map(View, own.changed)), f"The same images with '{column}'": changed}
        other = "Held-out images" if self.against_clean else f"Deployment: {column}"
        return {"Reference": list(map(View, own.reference)), other: changed}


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
    model: str = ""
    """The ID of the model that was measured, if any."""
    versions: dict[str, str] = field(default_factory=dict)
