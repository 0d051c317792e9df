"""The workspace's image sets: open, correct, filter, rename and delete."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import msgspec

from ..cache import content_cache
from ..errors import InputError
from ..images import recent
from ..images.assembly import Reading, Source, assemble
from ..images.columns import find_column
from ..images.groups import private_groups, rows_where
from ..images.imageset import ImageSet
from ..images.scan import digest_of
from ..records.database import now
from ..records.detectors import DETECTORS
from ..records.job_notes import note_reader_of, readers_of
from ..records.key import check_key
from ..records.set_files import change_in_files
from ..records.sets import SETS, StoredSet, digests_of, load_source, path_from, publish_set, remove_copies
from ..records.shelf import Damaged, shelves_lock
from ..runs import SetSummary
from ..wording import listing, spoken
from ..workspace import Scratch, home, new_id

__all__ = ["SETS", "Damaged", "StoredSet"]


def open_set(stored: StoredSet) -> ImageSet:
    """As it was stored. Where a person chooses a set for new work, `check_files` comes first."""
    with shelves_lock():
        note_reader_of(SETS.find(stored.id).id)
        check_key()
    SETS.intact_folder(stored)
    return _opened(stored)


def root_of(stored: StoredSet) -> StoredSet:
    """The set that holds its files."""
    return root_of(SETS.find(stored.parent)) if stored.parent else stored


def check_files(stored: StoredSet, roots: list[Path] | None = None) -> StoredSet:
    """Refuse a set whose files are no longer those that were read: a result would be about the old ones."""
    with shelves_lock():
        check_key()
    SETS.intact_folder(root := root_of(stored))
    if not (change := change_in_files(root, roots)):
        return stored
    if root.holds_copies:
        raise SETS.refusal(Damaged(root.id, root.name, f"its copy {change}"))
    raise InputError(
        f"The files of '{root.name}' have changed since it was added: {change}. Add the folder "
        f"{path_from(root.folder)} again, which makes a new set, or put the files back."
    )


def _opened(stored: StoredSet) -> ImageSet:
    if stored.parent:
        return replace(open_set(SETS.find(stored.parent)).where(stored.where), name=stored.name)
    return _assembled(str(home()), msgspec.json.encode(stored))


@lru_cache(maxsize=8)
def _assembled(workspace: str, description: bytes) -> ImageSet:
    stored = msgspec.json.decode(description, type=StoredSet)
    return assemble(source_of(stored), stored.reading)


def source_of(stored: StoredSet) -> Source:
    with shelves_lock():
        SETS.intact_folder(stored)
        return load_source(SETS.find(stored.id))


def assessed(stored: StoredSet, opening: Callable[[], ImageSet]) -> StoredSet:
    """The description with its counts, and with the question that stands in the way of a test, if any."""
    try:
        images = opening()
        stored = replace(stored, accounting=images.accounting(), question="")
        images.patient_keys()
    except InputError as error:
        return replace(stored, question=str(error))
    return stored


def subsets_of(stored: StoredSet | Damaged) -> list[StoredSet]:
    children = [other for other in SETS.all() if other.parent == stored.id]
    return [descendant for child in children for descendant in (child, *subsets_of(child))]


def ids_within(stored: StoredSet) -> list[str]:
    """Its own, and those of all its subsets."""
    return [member.id for member in (stored, *subsets_of(stored))]


def is_part_of(stored: StoredSet, other: StoredSet) -> bool:
    """Whether it is `other` or one of its subsets, and so has no image that `other` lacks."""
    return stored.id in ids_within(other)


def change_reading(stored: StoredSet, reading: Reading) -> None:
    with shelves_lock():
        current = SETS.find(stored.id)
        corrected = replace(
            current, reading=reading, earlier_readings=[*current.earlier_readings, current.reading]
        )
        for member in (corrected, *subsets_of(stored)):
            SETS.update(assessed(member, partial(open_set, member)))


def subset_name(parent: StoredSet, where: dict[str, list[str]]) -> str:
    """A name made of its groups. The history keeps names, so a group that could point at a patient is left out."""
    table, parts = open_set(parent).table, []
    for name, groups in where.items():
        column = find_column(table, name)
        private = (private_groups(table, column) & rows_where(table, {name: groups})).any()
        parts += [f"selected by {spoken(column)}"] if private else groups
    return f"{parent.name}, {listing(parts)}"


def make_subset(parent: StoredSet, name: str, where: dict[str, list[str]]) -> StoredSet:
    with shelves_lock(), Scratch() as staging:
        subset = StoredSet(
            new_id(), SETS.free_name(name), now(), synthetic=parent.synthetic, parent=parent.id, where=where
        )
        images = _opened(subset)
        if not len(images):
            raise InputError(
                f"No image of '{parent.name}' meets all of these conditions. Choose other groups."
            )
        subset = assessed(subset, lambda: images)
        publish_set(subset, staging, None)
    return subset


def rename_set(stored: StoredSet, name: str) -> None:
    with shelves_lock():
        if name != stored.name:
            SETS.update(replace(SETS.find(stored.id), name=SETS.free_name(name)))


def delete_set(stored: StoredSet | Damaged) -> None:
    """Remove its copies, rows, subsets and features. The user's own folder and past runs stay."""
    with shelves_lock():
        # Its job would lose its files halfway, or put the set's features back afterwards.
        if readers := readers_of(stored.id):
            raise InputError(
                f"'{stored.name}' is being read by other work ({listing(note.title for note in readers)}), so it "
                "was not deleted. Wait for that to finish, or cancel it."
            )
        digests = digests_of(SETS.find_even_if_damaged(stored.id))
        remove_copies(stored)  # First, so that a full disk has room for the rest.
        in_use = [digests_of(other) or set() for other in SETS.all() if other.id != stored.id]
        with content_cache() as cache:
            cache.forget((cache.digests() if digests is None else digests).difference(*in_use))
        DETECTORS.remove_damaged()  # One may be this set's.
        members: list[StoredSet | Damaged] = [*reversed(subsets_of(stored)), stored]
        for member in members:
            for detector in DETECTORS.all():
                if member.id in detector.sets:
                    DETECTORS.remove(detector)
            SETS.remove(member)
    _assembled.cache_clear()
    recent.forget_all()


def summarise(role: str, stored: StoredSet, images: ImageSet) -> SetSummary:
    months = images.table["date"].dropna().dt.strftime("%Y-%m") if "date" in images.table else []
    period = " to ".join(dict.fromkeys((min(months), max(months)))) if len(months) else ""
    return SetSummary(
        role,
        stored.id,
        images.recorded_name,
        images.accounting(),
        images.patient_rule,
        period,
        images.synthetic,
        fingerprint(images),
    )


def fingerprint(images: ImageSet) -> str:
    """The same for the same pictures, whatever their names and order."""
    return digest_of("".join(sorted(images.records["picture"])).encode())


def table_fingerprint(images: ImageSet) -> str:
    """The same for the same pictures with the same rows. It follows today's reading, so no record may rest on it."""
    rows = images.table.assign(file=images.records["picture"]).astype(str).to_csv(index=False).splitlines()
    return digest_of("\n".join(sorted(rows)).encode())
