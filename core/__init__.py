"""Shiftwatch's public interface. Names load on first use, so that light commands never import torch."""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": ".errors",
    "ImageSet": ".images.imageset",
    "open_images": ".images.opening",
    "open_model": ".networks.models",
    "train_stand_in": ".networks.stand_in",
    "subgroup_performance": ".workflows.performance",
    "fit_triage": ".workflows.detector",
    "load_triage": ".workflows.detector",
    "dirichlet_mutual_information": ".triage.dirichlet",
    "csg": ".shift.csg",
    "watch": ".workflows.watching",
    "ShiftResult": ".shift.result",
    "shift_test": ".workflows.compare",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
