"""Add a table of labels to stored sets: first see what it would do, then do it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..cases.label_additions import LabelAddition
from ..errors import InputError
from ..files import new_id, now
from ..intake.label_matching import LabelMatch, match_labels
from ..intake.source import Source
from .set_revisions import add_labels
from .sets import Sets
from .stored_set import StoredLabels, StoredSet


def preview_labels(
    sets: Sets, targets: Sequence[StoredSet], table: Source, columns: Mapping[str, str]
) -> LabelMatch:
    if not targets:
        raise InputError("There are no cases to label yet. Add a batch first.")
    return match_labels({stored.id: sets.open(stored) for stored in targets}, table, columns)


def import_labels(sets: Sets, match: LabelMatch, source: str = "") -> str:
    """Returns the import's ID, by which it can be withdrawn."""
    if not match.additions:
        raise InputError(
            f"No row of {match.table_name} that matches a case has a label, so nothing was added."
        )
    import_id, arrived = new_id(), now()
    with sets.lock:
        for set_id, labels in match.additions.items():
            add_labels(
                sets, sets.find(set_id), LabelAddition(source or match.table_name, arrived, labels), import_id
            )
    return import_id


def imports_of(sets: Sets, targets: Sequence[StoredSet]) -> list[StoredLabels]:
    """Newest first, each with its cases in all these sets."""
    found: dict[str, StoredLabels] = {}
    for root in {root.id: root for root in map(sets.root_of, targets)}.values():
        for each in root.labels:
            found[each.id] = replace(
                each, cases=each.cases + (found[each.id].cases if each.id in found else 0)
            )
    return sorted(found.values(), key=lambda each: each.arrived, reverse=True)
