"""An image as a result refers to it: by the hash of its pixels, so that no record holds a picture or a name."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Heat:
    grid: list[list[int]] = field(repr=False)
    """From 0 to 255."""
    box: tuple[float, float, float, float]
    """Left, top, right and bottom of what the network saw, as fractions of the image."""


@dataclass(frozen=True)
class View:
    picture: str
    caption: str = ""
    corruption: tuple[str, tuple[float, ...]] | None = None
    heat: Heat | None = None
