"""Fitted triage models, kept for reuse. They hold features of their sets, and are deleted with them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from .shelf import Shelf, shelves_lock

WEIGHTS = "triage.safetensors"


@dataclass(frozen=True)
class StoredDetector:
    id: str
    name: str
    """A hash of all that it was fitted from."""
    created: datetime
    sets: list[str]


class _Detectors(Shelf[StoredDetector]):
    place, noun, kind = "detectors", "triage model", StoredDetector
    remedy = "Delete its folder, or run the triage again: it is fitted anew."
    replaceable = True

    def fitted(self, name: str) -> Path | None:
        """Its weights, unless they must be fitted. A damaged one is never used, and makes way."""
        with shelves_lock():
            for damaged in self.damaged():
                self.remove(damaged)
            for stored in (each for each in self.all() if each.name == name):
                if not self.fault_in_files(stored):
                    return self.folder(stored) / WEIGHTS
                self.remove(stored)
        return None


DETECTORS = _Detectors()
