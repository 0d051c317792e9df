"""Load the synthetic example study into the workspace."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..images.assembly import Reading
from ..records.sets import COPIES, SETS, StoredSet
from ..workspace import Scratch
from .adding import keep, read_copies
from .sets import make_subset


@dataclass(frozen=True)
class ExampleStudy:
    reference: StoredSet
    field_year: StoredSet
    before_change: StoredSet
    after_change: StoredSet


def load_example() -> ExampleStudy:
    """Safe to call again: parts that the workspace has are kept."""
    from ..images.example import YEAR, write_field_year, write_reference

    present = {stored.name: stored for stored in SETS.all() if stored.synthetic}

    def painted(name: str, write: Callable[[Path], None]) -> StoredSet:
        if name in present:
            return present[name]
        with Scratch() as staging:
            write(staging / COPIES)
            return keep(read_copies(staging, name, []), Reading(), staging)

    def quarter(name: str, first_month: int) -> StoredSet:
        months = [f"{YEAR}-{month:02}" for month in range(first_month, first_month + 3)]
        return present.get(name) or make_subset(field_year, name, {"date": months})

    reference = painted("Synthetic validation set", write_reference)
    field_year = painted("Synthetic field year", write_field_year)
    return ExampleStudy(
        reference, field_year, quarter("Synthetic first quarter", 1), quarter("Synthetic fourth quarter", 10)
    )
