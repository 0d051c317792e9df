"""From image sets to the arrays that the statistics take."""

from dataclasses import replace
from importlib.metadata import version

import numpy as np
import pandas as pd

from ..cases.cases import Cases
from ..cases.columns import attribute_columns
from ..cases.image_set import ImageSet
from ..cases.network_input import network_input
from ..networks.encoder import Encoder
from ..networks.features import encode
from ..networks.models import Model
from ..parallel import in_order
from ..stats.sample import PixelLoader, Sample
from ..version import VERSION


def sample_of(images: ImageSet, encoder: Encoder, *, outputs: pd.DataFrame | None = None) -> Sample:
    sample, features = table_sample(images, outputs), encode(images, encoder)
    return replace(sample, features=features.stages, properties=features.properties, unit="image")


def table_sample(cases: Cases, outputs: pd.DataFrame | None = None) -> Sample:
    """Without features."""
    return Sample(
        patients=cases.patient_keys(),
        pictures=cases.records["picture"].to_numpy(object),
        features=np.empty((len(cases), 0), np.float32),
        attributes=cases.without_rare_labels().table[attribute_columns(cases.table)],
        outputs=pd.DataFrame() if outputs is None else outputs,
        unit="case",
    )


def pixel_loader(*sets: ImageSet) -> PixelLoader:
    places: dict[str, tuple[ImageSet, int]] = {}

    def load(pictures: np.ndarray, size: int) -> np.ndarray:
        if not places:
            places.update(
                {p: (images, row) for images in sets for row, p in enumerate(images.records["picture"])}
            )
        return np.stack(list(in_order(lambda p: network_input(*places[p], size), pictures)))

    return load


def versions(encoder: Encoder | None = None, model: Model | None = None) -> dict[str, str]:
    found = {"Shiftwatch": VERSION}
    if encoder:
        found["Encoder"] = encoder.identity.description
        found["Encoder's weights (SHA-256)"] = encoder.identity.weights_hash
    found["Libraries"] = ", ".join(f"{name} {version(name)}" for name in ("torch", "timm", "numpy", "pillow"))
    return found | (model.provenance() if model else {})
