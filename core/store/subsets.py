"""Make subsets of a stored set. They hold no files, and follow their parent's corrections and labels."""

from dataclasses import replace

from ..cases.random_parts import RandomPart, random_parts
from ..errors import InputError
from ..files import new_id, now
from ..home import Scratch
from .sets import Sets, assessed
from .stored_set import StoredSet


def make_subset(sets: Sets, parent: StoredSet, name: str, where: dict[str, list[str]]) -> StoredSet:
    return _publish(sets, parent, name, where=where)


def split_at_random(sets: Sets, parent: StoredSet, share: float = 0.5, seed: int = 0) -> list[StoredSet]:
    """Two subsets that share no patient. The first has `share` of the patients."""
    with sets.lock:
        parts = random_parts(sets.open(parent), share, seed)
        return [
            _publish(sets, parent, f"{parent.name[:80]}, random part {letter}", part=part)
            for letter, part in zip("AB", parts, strict=True)
        ]


def _publish(
    sets: Sets,
    parent: StoredSet,
    name: str,
    *,
    where: dict[str, list[str]] | None = None,
    part: RandomPart | None = None,
) -> StoredSet:
    with sets.lock, Scratch(sets.home) as staging:
        subset = StoredSet(
            new_id(), sets.free_name(name), now(), parent=parent.id, where=where or {}, part=part
        )
        subset = replace(subset, synthetic=parent.synthetic, has_images=parent.has_images)
        if not len(cases := sets.open_subset(subset)):
            raise InputError(
                f"Nothing in '{parent.name}' meets all of these conditions. Choose other groups."
            )
        sets.publish(subset := assessed(subset, lambda: cases), staging)
    return subset
