"""The four levels of a verdict, which the screen, the PDF, JSON and exit statuses share."""

from enum import StrEnum


class Level(StrEnum):
    ALARM = "alarm"
    """Red: evidence that the device fails or behaves differently."""
    CHANGE = "change"
    """Amber: the images or the patients changed, and a person must assess it."""
    UNKNOWN = "unknown"
    """Grey: not tested, or too little evidence."""
    NONE = "none"
    """Green: tested, and nothing found. It is never what is left when nothing else fired."""

    @property
    def word(self) -> str:
        return "Nothing found" if self is Level.NONE else self.capitalize()

    @property
    def needs_a_person(self) -> bool:
        return self in (Level.ALARM, Level.CHANGE)


def with_level(level: Level | None, headline: str) -> str:
    """A colour always comes with its word."""
    return f"{level.word}: {headline}" if level else headline


def gravity(level: Level) -> int:
    """For sorting: the gravest has the lowest."""
    return list(Level).index(level)
