"""What a result says, described once. The screen, the PDF and the terminal each draw these blocks.

All text is plain: whoever draws it escapes it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..cases.views import View
from ..verdicts import Level
from .charts import Chart, Heatmap


@dataclass(frozen=True)
class Banner:
    level: Level | None
    """None for a study that informs, and gives no verdict."""
    headline: str
    text: str = ""


@dataclass(frozen=True)
class Text:
    text: str
    quiet: bool = False
    explains: Literal["", "charts", "pictures"] = ""
    """It is left out wherever those are."""


@dataclass(frozen=True)
class Lead:
    """A sentence that stands out, and stays with the block after it."""

    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Figures:
    """A few large numbers, each a label and a value."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    """Empty for a list of names and values."""
    rows: Sequence[Sequence[str]]
    widths: Sequence[float] = ()
    """Of the columns in print, relative to each other."""


@dataclass(frozen=True)
class Gallery:
    """Images by the hash of their pixels. A PDF shows them only if the reviewer opts in."""

    title: str
    views: Sequence[View]

    def columns(self, *, narrow: bool) -> int:
        return 6 if not narrow else 4 if len(self.views) == 4 else 3


@dataclass(frozen=True)
class Beside:
    """Two blocks side by side."""

    left: "Block"
    right: "Block"


Block = Banner | Text | Lead | Bullets | Figures | Table | Gallery | Chart | Heatmap | Beside


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from (block.left, block.right) if isinstance(block, Beside) else (block,)


def side_by_side(blocks: Sequence[Block]) -> list[Block]:
    pairs: list[Block] = [Beside(left, right) for left, right in zip(blocks[::2], blocks[1::2], strict=False)]
    return [*pairs, *blocks[2 * len(pairs) :]]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    technical: bool = False
    """On screen it sits in an expander."""
    has_charted_values: bool = False
    """A terminal draws no chart, so it prints such a section although it is technical."""


def points_to_note(notes: Sequence[str]) -> list[Section]:
    return [Section("Points to note", [Bullets(notes)])] if notes else []


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    footer: str
    sections: Sequence[Section] = field(default_factory=list)

    @property
    def has_pictures(self) -> bool:
        return any(isinstance(block, Gallery) for each in self.sections for block in flattened(each.blocks))


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    file: str


Pictures = Callable[[View], Picture | None]
"""Finds an image by the hash of its pixels; None if it is no longer at hand."""
