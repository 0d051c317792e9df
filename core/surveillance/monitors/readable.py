"""An earlier batch whose files have moved must not stop the look at a new one."""

from collections.abc import Callable, Collection

from ...errors import InputError, UnreadableImageError

UNREADABLE = (InputError, UnreadableImageError, FileNotFoundError)


def with_all_that_can_be_read[Outcome](
    attempt: Callable[[list[int]], Outcome], needed: Collection[int], others: Collection[int]
) -> tuple[Outcome, list[int]]:
    """`attempt` on the positions of the sets, in order. Also returns those of the others that had to be left out."""
    try:
        return attempt(sorted({*needed, *others})), []
    except UNREADABLE:
        found, kept, left_out = attempt(sorted(needed)), set(needed), []
    for position in sorted(set(others) - kept):
        try:
            found = attempt(sorted(kept | {position}))
            kept.add(position)
        except UNREADABLE:
            left_out.append(position)
    return found, left_out
