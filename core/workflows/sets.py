"""The workspace's image sets: open, correct, filter, rename and delete."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import msgspec

from ..cache import content_cache
from ..errors import InputError
from ..images.assembly import Reading, Source, assemble
from ..images.imageset import ImageSet
from ..images.scan import digest_of
from ..records.database import now
from ..records.sets import (
    StoredSet,
    digests_of,
    find_set,
    list_sets,
    load_source,
    publish_set,
    remove_set,
    save_description,
    sets_lock,
)
from ..runs import SetSummary
from ..workspace import Scratch, home, new_id

__all__ = ["StoredSet", "find_set", "list_sets"]

_LONGEST_NAME = 100


def open_set(stored: StoredSet) -> ImageSet:
    if stored.parent:
        return replace(open_set(find_set(stored.parent)).where(stored.where), name=stored.name)
    return _assembled(str(home()), msgspec.json.encode(stored))


@lru_cache(maxsize=8)
def _assembled(workspace: str, description: bytes) -> ImageSet:
    stored = msgspec.json.decode(description, type=StoredSet)
    return assemble(source_of(stored), stored.reading)


def source_of(stored: StoredSet) -> Source:
    with sets_lock():
        return load_source(find_set(stored.id))


def assessed(stored: StoredSet, opening: Callable[[], ImageSet]) -> StoredSet:
    """The description with its counts, and with the question that stands in the way of a test, if any."""
    try:
        images = opening()
        stored = replace(stored, accounting=images.accounting(), question="")
        images.patient_keys()
    except InputError as error:
        return replace(stored, question=str(error))
    return stored


def free_name(wanted: str) -> str:
    name = " ".join(wanted.split())[:_LONGEST_NAME]
    if not name:
        raise InputError("The set needs a name. Type one.")
    taken = {stored.name for stored in list_sets()}
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(other for other in numbered if other not in taken)


def subsets_of(stored: StoredSet) -> list[StoredSet]:
    children = [other for other in list_sets() if other.parent == stored.id]
    return [descendant for child in children for descendant in (child, *subsets_of(child))]


def change_reading(stored: StoredSet, reading: Reading) -> None:
    with sets_lock():
        for member in (replace(find_set(stored.id), reading=reading), *subsets_of(stored)):
            save_description(assessed(member, partial(open_set, member)))


def make_subset(parent: StoredSet, name: str, where: dict[str, list[str]]) -> StoredSet:
    with sets_lock(), Scratch() as staging:
        subset = StoredSet(
            new_id(), free_name(name), now(), synthetic=parent.synthetic, parent=parent.id, where=where
        )
        images = open_set(subset)
        if not len(images):
            raise InputError(
                f"No image of '{parent.name}' meets all of these conditions. Choose other groups."
            )
        subset = assessed(subset, lambda: images)
        publish_set(subset, staging, None)
    return subset


def rename_set(stored: StoredSet, name: str) -> None:
    with sets_lock():
        if name != stored.name:
            save_description(replace(find_set(stored.id), name=free_name(name)))


def delete_set(stored: StoredSet) -> None:
    """Remove its copies, rows, subsets and features. The user's own folder and past runs stay."""
    with sets_lock():
        digests = digests_of(find_set(stored.id))
        for other in list_sets():
            digests -= digests_of(other) if other.id != stored.id else set()
        with content_cache() as cache:
            cache.forget(digests)
        for member in (*reversed(subsets_of(stored)), stored):
            remove_set(member)
    _assembled.cache_clear()


def summarise(role: str, stored: StoredSet, images: ImageSet) -> SetSummary:
    months = images.table["date"].dropna().dt.strftime("%Y-%m") if "date" in images.table else []
    period = " to ".join(dict.fromkeys((min(months), max(months)))) if len(months) else ""
    return SetSummary(
        role,
        stored.id,
        stored.name,
        images.accounting(),
        images.patient_rule,
        period,
        images.synthetic,
        fingerprint(images),
    )


def fingerprint(images: ImageSet) -> str:
    """The same for the same pictures, whatever their names and order."""
    return digest_of("".join(sorted(images.records["picture"])).encode())
