"""The workspace's image sets. What was read from disk is kept; the rows are assembled from it on opening."""

import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
from cachetools import LRUCache, cached

from ..cache import content_cache
from ..cases.cases import Cases
from ..cases.image_set import pictured
from ..cases.label_additions import LabelAddition, with_labels
from ..cases.pixels import recent
from ..errors import InputError, TemporaryError
from ..home import Home
from ..intake.assembly import assemble
from ..intake.scan import Seen
from ..intake.source import Source
from ..wording import listing
from .actor import Right
from .audits import SealedAudits
from .detectors import Detectors
from .folders import Damaged, Folders
from .job_notes import dismiss, note_reader_of, readers_of
from .key import check_key
from .seals import file_digest
from .set_files import change_in_files
from .stored_set import (
    COPIES,
    OTHERS,
    StoredArrival,
    StoredLabels,
    StoredSet,
    StoredTable,
    arrived,
    load_source,
    path_from,
    withdrawn_imports,
)
from .trail import Event


class SetChanged(Event[dict[str, Any] | None]):
    kind, right = "image set", Right.MANAGE_DATA


class Sets(Folders[StoredSet]):
    place, event, description = "sets", SetChanged, StoredSet

    def recorded(self, item: StoredSet) -> dict[str, Any]:
        """Counts, flags and IDs. Until its patients are known, a set of any size may be one patient's."""
        named = item.recorded_name == item.name and not item.question
        return {
            "name": item.name if named else item.id,
            "parent": item.parent,
            "synthetic": item.synthetic,
            "accounting": item.accounting,
            "one_per_patient": item.reading.one_per_patient,
            "day_first": item.reading.day_first,
            "corrections": len(item.earlier_readings),
            "label_additions": len(item.labels),
            "withdrawn_additions": sum(bool(each.withdrawn) for each in item.labels),
            "tables_replaced": len(item.replacements),
            "arrivals": len(item.arrivals),
        }

    def sealed_files(self, folder: Path) -> list[Path]:
        """A copied image has its hash in images.parquet. An array of images has none there."""
        return [
            *folder.glob("*.parquet"),
            *folder.glob(OTHERS),
            *(path for path in folder.glob(f"{COPIES}/**/*.npy") if path.is_file()),
        ]

    def is_whole(self, item: StoredSet) -> bool:
        try:
            return bool(item.parent or load_source(self.home, item, self.folder(item)))
        except (OSError, ValueError):
            return False

    def fault_in_files(self, item: StoredSet) -> str:
        added: dict[str, Sequence[StoredLabels | StoredTable | StoredArrival]] = {
            "labels or table": [*item.labels, *item.replacements],
            "studies or reports": item.arrivals,
        }
        for what, files in added.items():
            if any(file_digest(self.folder(item) / each.file) != each.digest for each in files):
                return f"its added {what} were changed or are missing"
        return super().fault_in_files(item)

    def open(self, stored: StoredSet, as_of: datetime | None = None, additions: int | None = None) -> Cases:
        """As it was stored, with the labels of its first `additions` that had arrived by `as_of`; by default all.

        Where a person chooses a set for new work, `check_files` comes first.
        """
        with self.lock:
            note_reader_of(self.home, self.find(stored.id).id)
            check_key(self.workspace)
        folder = self.intact_folder(stored)
        if stored.parent:
            return self.open_subset(stored, as_of, additions)
        with self.lock:
            images = _assembled(self.home, folder, msgspec.json.encode(stored))
            superseded = stored.replacements[-1].after_labels if stored.replacements else 0
            added = [
                LabelAddition(
                    each.source, each.arrived, pd.read_parquet(folder / each.file), number < superseded
                )
                for number, each in enumerate(stored.labels[:additions])
                if not each.withdrawn
            ]
        return with_labels(images, added, as_of)

    def open_subset(
        self, stored: StoredSet, as_of: datetime | None = None, additions: int | None = None
    ) -> Cases:
        parent = self.open(self.find(stored.parent), as_of, additions)
        return replace(
            stored.part.of(parent) if stored.part else parent.where(stored.where), name=stored.name
        )

    def source(self, stored: StoredSet) -> Source:
        with self.lock:
            return load_source(self.home, self.find(stored.id), self.intact_folder(stored))

    def root_of(self, stored: StoredSet) -> StoredSet:
        """The set that holds its files."""
        return self.root_of(self.find(stored.parent)) if stored.parent else stored

    def subsets_of(self, stored: StoredSet | Damaged) -> list[StoredSet]:
        children = [other for other in self.all() if other.parent == stored.id]
        return [descendant for child in children for descendant in (child, *self.subsets_of(child))]

    def ids_within(self, stored: StoredSet) -> list[str]:
        """Its own, and those of all its subsets, which have no image that it lacks."""
        return [member.id for member in (stored, *self.subsets_of(stored))]

    def check_files(self, stored: StoredSet, roots: list[Path] | None = None) -> StoredSet:
        """Refuse a set whose files are no longer those that were read: a result would be about the old ones."""
        with self.lock:
            check_key(self.workspace)
        folder = self.intact_folder(root := self.root_of(stored))
        if not (change := change_in_files(self.home, root, folder, roots)):
            return stored
        if root.holds_copies:
            raise self.refusal(Damaged(root.id, root.name, f"its copy {change}"))
        raise InputError(
            f"The files of '{root.name}' have changed since it was added: {change}. Add the folder "
            f"{path_from(root.folder)} again, which makes a new set, or put the files back."
        )

    def publish(self, item: StoredSet, staging: Path) -> None:
        check_key(self.workspace)
        super().publish(item, staging)

    def rename(self, stored: StoredSet, name: str) -> None:
        with self.lock:
            if name != stored.name:
                self.update(replace(self.find(stored.id), name=self.free_name(name)))

    def refuse_while_graded(self, stored: StoredSet | Damaged) -> None:
        ids = [member.id for member in (stored, *self.subsets_of(stored))]
        SealedAudits(self.workspace).refuse_while_graded(stored.name, ids, withdrawn_imports(self.all()))

    def delete(self, stored: StoredSet | Damaged) -> None:
        """Remove its copies, rows, labels, subsets and features. The user's own folder and past runs stay."""
        self.workspace.require(self.event)
        with self.lock:
            # Its job would lose its files halfway, or put the set's features back afterwards.
            if readers := readers_of(self.home, stored.id, alive=True):
                raise TemporaryError(
                    f"'{stored.name}' is being read by other work ({listing(note.title for note in readers)}), so "
                    "it was not deleted. Wait for that to finish, or cancel it."
                )
            self.refuse_while_graded(stored)
            digests = self._digests(self.find_even_if_damaged(stored.id))
            shutil.rmtree(
                self.folder(stored) / COPIES, ignore_errors=True
            )  # First, to make room on a full disk.
            in_use = [self._digests(other) or set() for other in self.all() if other.id != stored.id]
            with content_cache(self.home) as cache:
                cache.forget((cache.digests() if digests is None else digests).difference(*in_use))
            detectors = Detectors(self.workspace)
            detectors.remove_damaged()  # One may be this set's.
            members: list[StoredSet | Damaged] = [*reversed(self.subsets_of(stored)), stored]
            for member in members:
                for note in readers_of(self.home, member.id, alive=False):  # Its request may name files.
                    dismiss(self.home, note)
                for detector in detectors.all():
                    if member.id in detector.sets:
                        detectors.remove(detector)
                self.remove(member)
        _assembled.cache_clear()
        recent.forget_all()

    def _digests(self, stored: StoredSet | Damaged) -> set[str] | None:
        """None if damage hides them."""
        if isinstance(stored, Damaged) or self.fault_in_files(stored):
            return None
        if stored.parent:
            return set()
        if stored.query:
            return {each.digest for each in arrived(stored, self.folder(stored), Seen)}
        return set(pd.read_parquet(self.folder(stored) / "images.parquet", columns=["digest"])["digest"])


# By rows, since a plan opens a small set for each of its months at every look.
@cached(LRUCache(4_000_000, lambda cases: len(cases) + 20_000), lock=threading.Lock())
def _assembled(home: Home, folder: Path, description: bytes) -> Cases:
    stored = msgspec.json.decode(description, type=StoredSet)
    return assemble(load_source(home, stored, folder), stored.reading)


def assessed(stored: StoredSet, opening: Callable[[], Cases]) -> StoredSet:
    """The description with its counts, and with the question that stands in the way of a test, if any."""
    try:
        images = opening()
        sample = None if images.sample is None else pictured(images)
        stored = replace(
            stored, accounting=images.accounting(), sampled_images=len(sample or ()), question=""
        )
        images.patient_codes()
    except InputError as error:
        return replace(stored, question=str(error))
    return stored
