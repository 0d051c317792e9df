"""The workspace's image sets. What was read from disk is kept; the rows are assembled from it on opening."""

import shutil
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
from cachetools import LRUCache, cached

from ..cache import content_cache
from ..cases.cases import Cases
from ..cases.columns import has_outputs
from ..cases.groups import case_names
from ..cases.label_additions import LabelAddition, with_labels
from ..cases.pixels import recent
from ..errors import InputError, TemporaryError
from ..files import file_hash, new_id, now, write_whole
from ..home import Home
from ..intake.assembly import assemble
from ..intake.inventory import Other
from ..intake.scan import Seen
from ..intake.source import Reading, Source
from ..intake.tables.dates import AmbiguousDatesError
from ..intake.tables.roles import ColumnQuestionError
from ..wording import count, listing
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
from .trail import Event, events

_REVISIONS = ("corrections", "label_additions", "withdrawn_additions", "tables_replaced", "arrivals")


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

    def revised_since(self, stored: StoredSet, moment: datetime) -> bool:
        """Whether its labels, its table or the way that it is read have changed."""
        root = self.root_of(stored)
        with self.workspace.reading() as connection:
            recorded = [(entry, value or {}) for entry, value in events(connection, SetChanged, root.id)]
        counts = [(entry.happened, [value.get(name, 0) for name in _REVISIONS]) for entry, value in recorded]
        return any(when > moment and own != before for (_, before), (when, own) in pairwise(counts))

    def any_revised_since(self, set_ids: Collection[str], moment: datetime) -> bool:
        """Of those that are still there."""
        return bool(set_ids) and any(
            self.revised_since(each, moment) for each in self.all() if each.id in set_ids
        )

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

    def change_reading(self, stored: StoredSet, reading: Reading) -> None:
        with self.lock:
            self._refuse_while_graded(current := self.find(stored.id))
            with suppress(ColumnQuestionError, AmbiguousDatesError):  # The user may answer those later.
                assemble(self.source(current), reading)
            self._revise(
                replace(
                    current, reading=reading, earlier_readings=[*current.earlier_readings, current.reading]
                )
            )

    def add_labels(self, stored: StoredSet, addition: LabelAddition, import_id: str = "") -> None:
        """To the set that holds its files, so that all its subsets have them too."""
        self.workspace.require(self.event)
        with self.lock:
            root = self.root_of(self.find(stored.id))
            named = addition.labels["case"]
            if len(unknown := named[~named.isin(case_names(self.open(root).table))]):
                raise InputError(
                    f"'{root.name}' has no case {listing(unknown)}. Correct or remove those labels."
                )
            file, digest = self._put(root, "labels", addition.labels)
            added = StoredLabels(
                file,
                digest,
                addition.source,
                addition.arrived,
                import_id or new_id(),
                addition.labelled_cases,
            )
            verb = f"Added labels for {count(added.cases, 'case')}, as import {added.id}, to"
            self._revise(replace(root, labels=[*root.labels, added]), verb)

    def withdraw_labels(self, import_id: str, reason: str) -> None:
        """They stay stored, and are read no more."""
        if not reason.strip():
            raise InputError("Withdrawing labels needs a reason. Say what was wrong with them.")
        with self.lock:
            holding = [
                s for s in self.all() if any(each.id == import_id and not each.withdrawn for each in s.labels)
            ]
            if not holding:
                raise InputError(
                    f"No labels of an import '{import_id}' are in use.",
                    in_code="'shiftwatch labels SET' lists them.",
                )
            for root in holding:
                labels = [
                    replace(each, withdrawn=now()) if each.id == import_id else each for each in root.labels
                ]
                self._revise(
                    replace(root, labels=labels), f"Withdrew the import {import_id} ({reason.strip()}) from"
                )

    def replace_table(
        self, stored: StoredSet, table: Source, reading: Reading, *, ask_later: bool = False
    ) -> None:
        """Or give the set its first. Its images, its added labels and its earlier table stay."""
        self.workspace.require(self.event)
        assert table.cells is not None
        with self.lock:
            root = self.find(stored.id)
            if root.parent:
                raise InputError(f"'{root.name}' is a subset. Give the table to '{self.root_of(root).name}'.")
            self._refuse_while_graded(root)
            source = replace(self.source(root), cells=table.cells, table_name=table.table_name, settled=False)
            with suppress(*([ColumnQuestionError, AmbiguousDatesError] if ask_later else [])):
                _check_replacement(root, assemble(source, reading))
            changed = replace(
                root,
                table_name=table.table_name,
                replacements=[
                    *root.replacements,
                    StoredTable(*self._put(root, "table", table.cells), len(root.labels)),
                ],
                reading=reading,
                earlier_readings=[*root.earlier_readings, root.reading],
                content="",
                settled=False,
            )
            self._revise(changed, "Replaced the table of")

    def add_arrival(self, stored: StoredSet, objects: Sequence[Seen] | Sequence[Other]) -> StoredSet:
        """`Seen` objects for a set that is pulled, and reports as `Other` for any other set."""
        self.workspace.require(self.event)
        with self.lock:
            root = self.find(stored.id)
            write_whole(path := self.folder(root) / f"{new_id()}.arrival", msgspec.msgpack.encode(objects))
            reports = sum(bool(each.header and each.header.report) for each in objects)
            grown = replace(
                root, arrivals=[*root.arrivals, StoredArrival(path.name, file_hash(path), reports)]
            )
            has_images = load_source(self.home, grown, self.folder(root)).has_images
            self._revise(
                replace(grown, has_images=has_images), f"Added {count(len(objects), 'DICOM object')} to"
            )
            return self.find(root.id)

    def _refuse_while_graded(self, stored: StoredSet | Damaged) -> None:
        ids = [member.id for member in (stored, *self.subsets_of(stored))]
        SealedAudits(self.workspace).refuse_while_graded(stored.name, ids, withdrawn_imports(self.all()))

    def _put(self, root: StoredSet, kind: str, table: pd.DataFrame) -> tuple[str, str]:
        """A further file in its folder. Its description holds the hash, and so seals it."""
        write_whole(path := self.folder(root) / f"{new_id()}.{kind}", table.to_parquet())
        return path.name, file_hash(path)

    def _revise(self, root: StoredSet, verb: str = "Changed") -> None:
        """What its subsets hold may change with it."""
        for member in (root, *self.subsets_of(root)):
            member = replace(member, has_images=root.has_images)
            self.update(assessed(member, partial(self.open, member)), "Changed" if member.parent else verb)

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
            self._refuse_while_graded(stored)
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


def _check_replacement(stored: StoredSet, new: Cases) -> None:
    if not (stored.has_images or new.report_items or has_outputs(new.table)):
        raise InputError(
            f"The new table has no scores or decisions, and would be all there is of '{stored.name}'. If it holds "
            "labels, add them as labels. Otherwise give the table of results with it."
        )


# By rows, since a plan opens a small set for each of its months at every look.
@cached(LRUCache(4_000_000, lambda cases: len(cases) + 20_000), lock=threading.Lock())
def _assembled(home: Home, folder: Path, description: bytes) -> Cases:
    stored = msgspec.json.decode(description, type=StoredSet)
    return assemble(load_source(home, stored, folder), stored.reading)


def assessed(stored: StoredSet, opening: Callable[[], Cases]) -> StoredSet:
    """The description with its counts, and with the question that stands in the way of a test, if any."""
    try:
        images = opening()
        stored = replace(stored, accounting=images.accounting(), question="")
        images.patient_codes()
    except InputError as error:
        return replace(stored, question=str(error))
    return stored
