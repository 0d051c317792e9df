"""A month's export is mostly laid out as the last one was, so the same answers can be offered for it."""

from contextlib import suppress
from dataclasses import replace

from ..errors import InputError
from ..intake.assembly import assemble
from ..intake.source import Reading
from ..wording import class_key
from .sets import Sets
from .stored_set import StoredSet


def usual_reading(sets: Sets, stored: StoredSet) -> tuple[StoredSet, Reading] | None:
    """The newest set whose answers also settle this one, and those answers."""
    source = sets.source(stored)
    headers = set() if source.cells is None else set(map(class_key, source.cells))
    for other in reversed(sets.all()):
        columns = {
            header: name for header, name in other.reading.columns.items() if class_key(header) in headers
        }
        if other.question or other.has_images != stored.has_images or (other.reading.columns and not columns):
            continue
        reading = replace(other.reading, columns=columns)
        with suppress(InputError):
            assemble(source, reading).require_patients()
            return other, reading
    return None
