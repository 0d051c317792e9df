"""The effort of a test for which nobody chose one. It never depends on the data."""

from dataclasses import replace

from ...networks.backbones import STRONG
from ...networks.cluster import cluster_address
from ...networks.hardware import on_gpu
from ...networks.weight_files import has_weights, weights_file
from .settings import Settings


def with_effort(settings: Settings, *, for_plan: bool = False) -> Settings:
    """Thorough on a GPU, and for a plan, which encodes its reference once. A site without the weights stays quick."""
    if for_plan and settings.effort == "thorough" and not cluster_address():
        weights_file(STRONG.architecture)  # Refuse now, and not at the first batch.
    if settings.effort:
        return settings
    thorough = settings.method == "auto" and (for_plan or on_gpu()) and has_weights(STRONG.architecture)
    return replace(settings, effort="thorough" if thorough else "quick")
