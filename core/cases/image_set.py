"""Cases that are each an image. Pixels stay on disk until asked for."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..files import digest_of
from .cases import Cases
from .columns import part_columns
from .pixels.corruptions import Corruption
from .pixels.levels import on_one_path
from .pixels.original import Original
from .preprocessing import Preprocessing


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageSet(Cases):
    """Its `records` also say where each image is, and hold its hashes, size and grey-level range."""

    folder: Path = field(repr=False)
    unit: str = "image"
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    corruption: Corruption | None = None
    """Applied to every picture on its way to a network."""
    scratch: object = field(default=None, repr=False)
    """Keeps an unpacked archive on disk for as long as the set or a selection from it lives."""

    def prepared_as(self, settings: Preprocessing) -> "ImageSet":
        return replace(self, preprocessing=settings.preprocessing)

    def showing(self, pictures: Sequence[str] | np.ndarray) -> "ImageSet":
        """The images with these pixel hashes, in this order."""
        distinct = self.records["picture"].drop_duplicates()
        return self.select(distinct.index[pd.Index(distinct).get_indexer(list(pictures))])

    def with_corruption(self, corruption: Corruption | None) -> "ImageSet":
        if corruption is None:
            return self
        # Other pictures, so other hashes: else a test would take them for copies of the originals.
        pictures = [
            digest_of(f"{picture} {corruption}".encode()) for picture in self.records["picture"].tolist()
        ]
        return replace(self, records=self.records.assign(picture=pictures), corruption=corruption)

    def without_shortcut(self) -> "ImageSet":
        return replace(self, records=self.records.assign(shortcut=False))

    def picture(self, row: int) -> str:
        return self._fields["picture"][row]

    def pixels(self, row: int) -> np.ndarray:
        """float32, height x width x 3, from 0 to 1, upright, before any crop or resize."""
        values = self.original(row).unit()
        return values if values.ndim == 3 else np.repeat(values[..., None], 3, axis=2)

    def original(self, row: int) -> Original:
        """The file as it was when the set was added; anything else is refused."""
        file, path, frame, digest, shortcut, low, high = (
            self._fields[name][row] for name in ("file", "path", "frame", *Original._fields[1:])
        )
        path = self.folder / os.fsdecode(path)
        try:
            content = np.array(self._array(path)[frame]) if frame >= 0 else path.read_bytes()
        except FileNotFoundError as error:
            raise InputError(
                f"{file} of '{self.name}' is no longer in {self.folder}. "
                "Put the folder back, or add the set again from its new place."
            ) from error
        if isinstance(content, bytes) and digest_of(content) != digest:
            raise InputError(f"{file} has changed since '{self.name}' was added. Add the set again.")
        return Original(content, digest, bool(shortcut), float(low), float(high))

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return {name: self.records[name].array for name in self.records}

    @cached_property
    def _arrays(self) -> dict[Path, np.ndarray]:
        return {}

    def _array(self, path: Path) -> np.ndarray:
        if path not in self._arrays:
            self._arrays[path] = np.load(path, mmap_mode="r", allow_pickle=False)
        return self._arrays[path]


def pictured(cases: Cases) -> ImageSet | None:
    """Its images: all of them, or the sample that was fetched."""
    if not isinstance(sample := cases.sample, ImageSet):
        return cases if isinstance(cases, ImageSet) else None
    own = sample.select(sample.table["case"].isin(cases.table["case"]))
    by_case = cases.table.drop_duplicates("case").set_index("case")
    labels = by_case[part_columns("label", by_case)].reindex(own.table["case"]).set_axis(own.table.index)
    return replace(own, name=cases.name, table=own.table.assign(**labels)) if len(own) else None


def images_of(cases: Cases) -> ImageSet:
    if (images := pictured(cases)) is None:
        raise InputError(
            f"This needs images, and '{cases.name}' is a table of results. Choose a set with images."
        )
    return images


def decoded_alike(*sets: ImageSet) -> list[ImageSet]:
    """The same sets, with one way of decoding and one white for all their 16-bit images."""
    pooled = on_one_path(pd.concat([images.records for images in sets], keys=range(len(sets))))
    return [
        replace(images, records=pooled.loc[i]) if len(images) else images for i, images in enumerate(sets)
    ]
