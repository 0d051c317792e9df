"""What may change about a stored set: how it is read, its labels, its table and its late objects."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import pairwise

import msgspec
import pandas as pd

from ..cases.cases import Cases
from ..cases.columns import has_outputs
from ..cases.groups import case_names
from ..cases.label_additions import LabelAddition
from ..errors import InputError
from ..files import file_hash, new_id, now, write_whole
from ..intake.assembly import assemble
from ..intake.inventory import Other
from ..intake.scan import Seen
from ..intake.source import Reading, Source
from ..intake.tables.dates import AmbiguousDatesError
from ..intake.tables.roles import ColumnQuestionError
from ..wording import count, listing
from .sets import SetChanged, Sets, assessed
from .stored_set import (
    StoredArrival,
    StoredLabels,
    StoredSet,
    StoredTable,
    load_source,
)
from .trail import events

_REVISIONS = ("corrections", "label_additions", "withdrawn_additions", "tables_replaced", "arrivals")


def change_reading(sets: Sets, stored: StoredSet, reading: Reading) -> None:
    with sets.lock:
        sets.refuse_while_graded(current := sets.find(stored.id))
        with suppress(ColumnQuestionError, AmbiguousDatesError):  # The user may answer those later.
            assemble(sets.source(current), reading)
        _revise(
            sets,
            replace(current, reading=reading, earlier_readings=[*current.earlier_readings, current.reading]),
        )


def add_labels(sets: Sets, stored: StoredSet, addition: LabelAddition, import_id: str = "") -> None:
    """To the set that holds its files, so that all its subsets have them too."""
    sets.workspace.require(sets.event)
    with sets.lock:
        root = sets.root_of(sets.find(stored.id))
        named = addition.labels["case"]
        if len(unknown := named[~named.isin(case_names(sets.open(root).table))]):
            raise InputError(f"'{root.name}' has no case {listing(unknown)}. Correct or remove those labels.")
        file, digest = _put(sets, root, "labels", addition.labels)
        added = StoredLabels(
            file,
            digest,
            addition.source,
            addition.arrived,
            import_id or new_id(),
            addition.labelled_cases,
        )
        verb = f"Added labels for {count(added.cases, 'case')}, as import {added.id}, to"
        _revise(sets, replace(root, labels=[*root.labels, added]), verb)


def withdraw_labels(sets: Sets, import_id: str, reason: str) -> None:
    """They stay stored, and are read no more."""
    if not reason.strip():
        raise InputError("Withdrawing labels needs a reason. Say what was wrong with them.")
    with sets.lock:
        holding = [
            s for s in sets.all() if any(each.id == import_id and not each.withdrawn for each in s.labels)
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
            _revise(
                sets, replace(root, labels=labels), f"Withdrew the import {import_id} ({reason.strip()}) from"
            )


def replace_table(
    sets: Sets, stored: StoredSet, table: Source, reading: Reading, *, ask_later: bool = False
) -> None:
    """Or give the set its first. Its images, its added labels and its earlier table stay."""
    sets.workspace.require(sets.event)
    assert table.cells is not None
    with sets.lock:
        root = sets.find(stored.id)
        if root.parent:
            raise InputError(f"'{root.name}' is a subset. Give the table to '{sets.root_of(root).name}'.")
        sets.refuse_while_graded(root)
        source = replace(sets.source(root), cells=table.cells, table_name=table.table_name, settled=False)
        with suppress(*([ColumnQuestionError, AmbiguousDatesError] if ask_later else [])):
            _check_replacement(root, assemble(source, reading))
        changed = replace(
            root,
            table_name=table.table_name,
            replacements=[
                *root.replacements,
                StoredTable(*_put(sets, root, "table", table.cells), len(root.labels)),
            ],
            reading=reading,
            earlier_readings=[*root.earlier_readings, root.reading],
            content="",
            settled=False,
        )
        _revise(sets, changed, "Replaced the table of")


def add_arrival(sets: Sets, stored: StoredSet, objects: Sequence[Seen] | Sequence[Other]) -> StoredSet:
    """`Seen` objects for a set that is pulled, and reports as `Other` for any other set."""
    sets.workspace.require(sets.event)
    with sets.lock:
        root = sets.find(stored.id)
        write_whole(path := sets.folder(root) / f"{new_id()}.arrival", msgspec.msgpack.encode(objects))
        reports = sum(bool(each.header and each.header.report) for each in objects)
        grown = replace(root, arrivals=[*root.arrivals, StoredArrival(path.name, file_hash(path), reports)])
        has_images = load_source(sets.home, grown, sets.folder(root)).has_images
        _revise(
            sets, replace(grown, has_images=has_images), f"Added {count(len(objects), 'DICOM object')} to"
        )
        return sets.find(root.id)


def revised_since(sets: Sets, stored: StoredSet, moment: datetime) -> bool:
    """Whether its labels, its table or the way that it is read have changed."""
    root = sets.root_of(stored)
    with sets.workspace.reading() as connection:
        recorded = [(entry, value or {}) for entry, value in events(connection, SetChanged, root.id)]
    counts = [(entry.happened, [value.get(name, 0) for name in _REVISIONS]) for entry, value in recorded]
    return any(when > moment and own != before for (_, before), (when, own) in pairwise(counts))


def any_revised_since(sets: Sets, set_ids: Collection[str], moment: datetime) -> bool:
    """Of those that are still there."""
    return bool(set_ids) and any(
        revised_since(sets, each, moment) for each in sets.all() if each.id in set_ids
    )


def _put(sets: Sets, root: StoredSet, kind: str, table: pd.DataFrame) -> tuple[str, str]:
    """A further file in its folder. Its description holds the hash, and so seals it."""
    write_whole(path := sets.folder(root) / f"{new_id()}.{kind}", table.to_parquet())
    return path.name, file_hash(path)


def _revise(sets: Sets, root: StoredSet, verb: str = "Changed") -> None:
    """What its subsets hold may change with it."""
    for member in (root, *sets.subsets_of(root)):
        member = replace(member, has_images=root.has_images)
        sets.update(assessed(member, partial(sets.open, member)), "Changed" if member.parent else verb)


def _check_replacement(stored: StoredSet, new: Cases) -> None:
    if not (stored.has_images or new.report_items or has_outputs(new.table)):
        raise InputError(
            f"The new table has no scores or decisions, and would be all there is of '{stored.name}'. If it holds "
            "labels, add them as labels. Otherwise give the table of results with it."
        )
