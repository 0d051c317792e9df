"""From image sets to the arrays that the statistics take."""

from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
import pandas as pd

from ..errors import InputError
from ..images.columns import attribute_columns, score_columns
from ..images.imageset import ImageSet
from ..images.prepare import network_input
from ..networks.encoder import Encoder
from ..networks.features import encode
from ..parallel import in_order
from ..shift.sample import PixelLoader, Sample
from ..version import VERSION
from ..wording import count, listing


@dataclass(frozen=True)
class Outputs:
    """A set's model outputs, or why they cannot be used."""

    values: pd.DataFrame
    problem: str = ""
    """Names table rows only, so that it may be stored."""
    files: str = ""

    def required(self) -> pd.DataFrame:
        if self.problem:
            raise InputError(f"{self.problem}{self.files} Correct the table and add the set again.")
        return self.values


def table_outputs(images: ImageSet) -> Outputs:
    values = images.table[score_columns(images.table)].astype(float)
    if not len(values.columns):
        return Outputs(values, f"'{images.name}' has no model outputs: no column 'score' or 'score_<class>'.")
    broken = ~np.isfinite(values).all(axis=1)
    if not broken.any():
        return Outputs(values)
    rows = images.records.loc[broken, "table_row"].dropna().astype(int).sort_values()
    where = f" (table rows {listing(rows, most=10)})" if len(rows) else ""
    return Outputs(
        values.iloc[:, :0],
        f"'{images.name}' has a blank, infinite or non-numeric score for {count(int(broken.sum()), 'image')}{where}.",
        f" See {listing(images.table.loc[broken, 'file'], most=10)}.",
    )


def sample_of(
    images: ImageSet, encoder: Encoder, *, crop: bool = False, outputs: pd.DataFrame | None = None
) -> Sample:
    patients = images.patient_keys()
    features = encode(images, encoder, crop=crop)
    return Sample(
        patients,
        images.records["picture"].to_numpy(object),
        features.stages,
        features.properties,
        images.table[attribute_columns(images.table)],
        pd.DataFrame() if outputs is None else outputs,
    )


def pixel_loader(*sets: ImageSet, crop: bool) -> PixelLoader:
    places: dict[str, tuple[ImageSet, int]] = {}

    def load(pictures: np.ndarray, size: int) -> np.ndarray:
        if not places:
            places.update(
                {p: (images, row) for images in sets for row, p in enumerate(images.records["picture"])}
            )
        return np.stack(list(in_order(lambda p: network_input(*places[p], size, crop=crop), pictures)))

    return load


def versions(encoder: Encoder) -> dict[str, str]:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "timm", "numpy", "pillow"))
    return {
        "Shiftwatch": VERSION,
        "Encoder": encoder.description,
        "Encoder weights (SHA-256)": encoder.weights_hash,
        "Libraries": libraries,
    }
