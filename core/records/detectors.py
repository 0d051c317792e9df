"""Fitted triage models, kept for reuse. They hold features of their sets, and are deleted with them."""

from dataclasses import dataclass
from datetime import datetime

from .shelf import Shelf

WEIGHTS = "triage.safetensors"


@dataclass(frozen=True)
class StoredDetector:
    id: str
    name: str
    """A hash of all that it was fitted from."""
    created: datetime
    sets: list[str]


DETECTORS = Shelf("detectors", "triage model", StoredDetector, audited=False)
