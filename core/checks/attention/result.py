"""The options and result of attention maps. Plain values only, as they are stored as JSON."""

from dataclasses import dataclass, field

from ...cases.preprocessing import Preprocessing
from ...cases.views import View

CAM_METHODS = {"gradcam": "Grad-CAM", "gradcam++": "Grad-CAM++", "xgradcam": "XGrad-CAM"}


@dataclass(frozen=True)
class AttentionOptions(Preprocessing):
    method: str = "gradcam"
    target: str | None = None
    """A class; by default each image's likeliest."""
    files: dict[str, list[str]] = field(default_factory=dict)
    """By role, the images to map; by default some are chosen."""


@dataclass(frozen=True)
class AttentionResult:
    subject: str
    method: str
    rows: dict[str, list[View]]
    """Under a title each."""
    stacked: bool = False
    """Set in runs of format 2 that follow one image as it degrades."""
    versions: dict[str, str] = field(default_factory=dict)
