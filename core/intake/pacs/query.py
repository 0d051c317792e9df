"""Which studies to fetch. Plain values only, as they are stored as JSON."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from fnmatch import fnmatchcase

import pandas as pd

from ...errors import InputError
from ...files import now
from ...wording import group_key, listing

EARLIEST = date(1990, 1, 1)


@dataclass(frozen=True)
class Query:
    since: date
    until: date | None = None
    modalities: tuple[str, ...] = ()
    description: str = ""
    """Words in the study's description, in either case. An asterisk is any text."""
    sample: float = 1.0
    """The share of studies whose images are fetched. Every study's header and reports are."""
    seed: int = 0

    def check(self) -> None:
        rules = {
            f"The first day, {self.since}, must lie between {EARLIEST.year} and today": (
                EARLIEST <= self.since <= now().date()
            ),
            f"The last day, {self.until}, lies before the first": (self.until or self.since) >= self.since,
            f"The sample is a share from 0 to 1, such as 0.1 for a tenth, not {self.sample:g}": 0
            <= self.sample
            <= 1,
            "A modality is a short code in capitals, such as DX, CR or MG": all(
                each.isascii() and each.isalnum() and each.isupper() and len(each) <= 16
                for each in self.modalities
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(rule + ".")

    @property
    def last_day(self) -> date:
        return self.until or now().date()

    def takes_modality(self, modalities: Collection[str]) -> bool:
        return not (self.modalities and any(modalities)) or not set(self.modalities).isdisjoint(modalities)

    def takes_description(self, description: str) -> bool:
        return fnmatchcase(group_key(description), f"*{group_key(self.description)}*".replace("[", "[[]"))

    def months(self) -> "list[Query]":
        """The same for each calendar month."""
        return [
            replace(
                self,
                since=max(self.since, month.start_time.date()),
                until=min(self.until or date.max, month.end_time.date()),
            )
            for month in pd.period_range(self.since, min(self.last_day, now().date()), freq="M")
        ]

    def is_sampled(self, study_uid: str) -> bool:
        """The same for a study in every run, and whatever else the PACS holds."""
        return (
            int.from_bytes(hashlib.sha256(f"{self.seed} {study_uid}".encode()).digest()[:6])
            < self.sample * 2**48
        )

    def __str__(self) -> str:
        kind = f"{listing(self.modalities, most=12, last='or')} studies" if self.modalities else "All studies"
        described = f" with '{self.description}' in their description" if self.description else ""
        days = f"from {self.since} to {self.until}" if self.until else f"since {self.since}"
        images = {0: "no images", 1: "all their images"}.get(self.sample) or (  # type: ignore[call-overload]
            f"the images of a random {100 * self.sample:g}% (seed {self.seed})"
        )
        return f"{kind}{described} {days}, with {images}"


def modalities_in(written: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted({word.upper() for text in written for word in text.replace(",", " ").split()}))
