"""Fitted triage models, kept for reuse. They hold features of their sets, and are deleted with them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from .shelf import Damaged, Shelf, shelves_lock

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

    def _read(self, item_id: str, record: dict[str, Any] | None) -> StoredDetector | Damaged:
        """One with changed weights is not listed either, so it is fitted again and never used."""
        found = super()._read(item_id, record)
        fault = isinstance(found, StoredDetector) and self.fault_in_files(found)
        return Damaged(item_id, found.name, fault) if fault else found

    def publish(self, item: StoredDetector, staging: Path) -> None:
        self.remove_damaged()
        super().publish(item, staging)

    def remove_damaged(self) -> None:
        with shelves_lock():
            for damaged in self.damaged():
                self.remove(damaged)


DETECTORS = _Detectors()
