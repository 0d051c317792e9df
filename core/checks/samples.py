"""From image sets to the arrays that the statistics take."""

from dataclasses import replace
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..cases.cases import Cases
from ..cases.columns import attribute_columns, score_columns
from ..cases.groups import case_names
from ..cases.image_set import ImageSet
from ..cases.network_input import network_input
from ..networks.encoder import Encoder
from ..networks.features import encode, encoded
from ..networks.hardware import gpu_notice
from ..parallel import in_order
from ..stats.sample import PixelLoader, Sample
from ..version import VERSION

if TYPE_CHECKING:
    from ..networks.models import Model


def sample_of(
    images: ImageSet, encoder: Encoder, *, outputs: pd.DataFrame | None = None, strong: Encoder | None = None
) -> Sample:
    sample, features = table_sample(images, outputs), encode(images, encoder)
    closer = encoded(images, strong, stage=f"Looking closely at {images.name}") if strong else None
    return replace(
        sample, features=features.stages, strong_features=closer, properties=features.properties, unit="image"
    )


def table_sample(cases: Cases, outputs: pd.DataFrame | None = None) -> Sample:
    """Without features."""
    return Sample(
        patients=cases.patient_keys(),
        pictures=cases.records["picture"].to_numpy(object),
        features=np.empty((len(cases), 0), np.float32),
        attributes=cases.without_rare_labels().table[attribute_columns(cases.table)],
        outputs=pd.DataFrame() if outputs is None else outputs,
        unit="case",
        ranks=None if isinstance(cases, ImageSet) else _ranks(cases.table),
    )


def _ranks(table: pd.DataFrame) -> np.ndarray:
    """By score and name. A case's hash is keyed, so its order would give each workspace its own p-value."""
    keys = table[score_columns(table)].assign(name=case_names(table).str.lower()).reset_index(drop=True)
    return np.argsort(keys.sort_values(list(keys)).index)


def pixel_loader(*sets: ImageSet) -> PixelLoader:
    places: dict[str, tuple[ImageSet, int]] = {}

    def load(pictures: np.ndarray, size: int) -> np.ndarray:
        if not places:
            places.update(
                {p: (images, row) for images in sets for row, p in enumerate(images.records["picture"])}
            )
        return np.stack(list(in_order(lambda p: network_input(*places[p], size), pictures)))

    return load


def versions(
    encoder: Encoder | None = None, model: "Model | None" = None, strong: Encoder | None = None
) -> dict[str, str]:
    found = {"Shiftwatch": VERSION}
    for title, each in (("Encoder", encoder), ("Strong encoder", strong)):
        if each:
            found[title] = each.identity.description
            found[f"{title}'s weights (SHA-256)"] = each.identity.weights_hash
    if reason := gpu_notice():
        found["GPU"] = reason
    found["Libraries"] = ", ".join(f"{name} {version(name)}" for name in ("torch", "timm", "numpy", "pillow"))
    return found | (model.provenance() if model else {})
