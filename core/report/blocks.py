"""What a result says, described once. The screen, the PDF and the terminal each draw these blocks.

All text is plain: whoever draws it escapes it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..runs import Status
from .charts import Chart, Heatmap


@dataclass(frozen=True)
class Banner:
    status: Status
    headline: str
    text: str = ""


@dataclass(frozen=True)
class Text:
    text: str
    quiet: bool = False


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


@dataclass(frozen=True)
class Gallery:
    """Images by the hash of their pixels. A PDF shows them only if the reviewer opts in."""

    title: str
    pictures: Sequence[str]
    captions: Sequence[str] = ()


@dataclass(frozen=True)
class Beside:
    """Two blocks side by side."""

    left: "Block"
    right: "Block"


Block = Banner | Text | Bullets | Figures | Table | Gallery | Chart | Heatmap | Beside


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    technical: bool = False
    """On screen it sits in an expander."""


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    footer: str
    sections: Sequence[Section] = field(default_factory=list)
    contents: bool = False


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    file: str


Pictures = Callable[[str], Picture | None]
"""Finds an image by the hash of its pixels; None if it is no longer at hand."""
