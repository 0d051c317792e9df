"""The effort of a test for which nobody chose one. It never depends on the data."""

from dataclasses import replace

from ...networks.backbones import STRONG
from ...networks.hardware import on_gpu
from ...networks.weight_files import has_weights
from .settings import Settings


def with_effort(settings: Settings, *, for_plan: bool = False) -> Settings:
    """Thorough on a GPU, and for a plan, which encodes its reference once. A site without the weights stays quick."""
    if settings.effort:
        return settings
    thorough = settings.method == "auto" and (for_plan or on_gpu()) and has_weights(STRONG.architecture)
    return replace(settings, effort="thorough" if thorough else "quick")
