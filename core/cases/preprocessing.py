"""What is done to every picture before a network sees it."""

from dataclasses import dataclass, fields


@dataclass(frozen=True, kw_only=True)
class Preprocessing:
    """Settings that offer it inherit these fields, so that a new one reaches all of them and their records.

    A set carries the value, and `network_input.square` applies it.
    """

    crop: bool = False
    """Cut a fundus photograph to the square around its circle."""

    @property
    def preprocessing(self) -> "Preprocessing":
        """These fields alone."""
        return Preprocessing(**{each.name: getattr(self, each.name) for each in fields(Preprocessing)})

    @property
    def steps(self) -> list[str]:
        """In words."""
        return ["fundus crop"] if self.crop else []

    @property
    def cache_key(self) -> str:
        """Cached features are found by this text, so a new option must add to it only when it is on."""
        return f"crop {self.crop}"
