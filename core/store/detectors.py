"""Fitted triage models, kept for reuse. They hold features of their sets, and are deleted with them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from .folders import Damaged, Folders
from .trail import Event

WEIGHTS = "triage.safetensors"


@dataclass(frozen=True)
class StoredDetector:
    id: str
    name: str
    """A hash of all that it was fitted from."""
    created: datetime
    sets: list[str]


class DetectorChanged(Event[dict[str, Any] | None]):
    kind = "triage model"


class Detectors(Folders[StoredDetector]):
    place, event, description = "detectors", DetectorChanged, StoredDetector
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
        with self.lock:
            for damaged in self.damaged():
                self.remove(damaged)
