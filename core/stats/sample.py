"""One side of a comparison, as arrays with a row an image."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

PixelLoader = Callable[[np.ndarray, int], np.ndarray]
"""Takes picture hashes and a size, and returns uint8 pictures, batch x size x size x 3."""


@dataclass(frozen=True)
class Faults:
    """What usual faults of acquisition do to the features of a few images, each of another patient."""

    patients: np.ndarray
    changes: np.ndarray
    """Images x faults x features."""


@dataclass(frozen=True)
class Sample:
    patients: np.ndarray
    pictures: np.ndarray
    """Content hashes: equal for the same picture."""
    features: np.ndarray
    properties: pd.DataFrame = field(default_factory=pd.DataFrame)
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    outputs: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The monitored model's scores, all finite."""
    faults: Faults | None = None
    """For a reference. They stay whole when rows are taken."""
    counted: tuple[str, ...] = ()
    """For a reference: the attributes whose recorded values count in a test."""
    unit: str = "image"
    """What a row is called. Cases without images have no features."""
    strong_features: np.ndarray | None = None
    """The strong encoder's, in a thorough test."""
    is_scaled: bool = False
    """Whether the features are on a common scale already."""
    ranks: np.ndarray | None = None
    """The order in which rows enter a test. Without it the pictures fix one, which no file name affects."""

    def __len__(self) -> int:
        return len(self.patients)

    def take(self, rows: np.ndarray) -> "Sample":
        def of(table: pd.DataFrame) -> pd.DataFrame:
            return table.iloc[rows].reset_index(drop=True) if len(table.columns) else table

        return replace(
            self,
            patients=self.patients[rows],
            pictures=self.pictures[rows],
            features=self.features[rows],
            strong_features=None if self.strong_features is None else self.strong_features[rows],
            ranks=None if self.ranks is None else self.ranks[rows],
            properties=of(self.properties),
            attributes=of(self.attributes),
            outputs=of(self.outputs),
        )


def joined(*samples: Sample) -> Sample:
    """One after the other. An attribute may be known for a part; a property or an output must be for all."""
    attributes = [sample.attributes.reindex(range(len(sample))) for sample in samples]
    strong = [sample.strong_features for sample in samples if sample.strong_features is not None]
    ranks = [each.ranks * len(samples) + n for n, each in enumerate(samples) if each.ranks is not None]
    return Sample(
        patients=np.concatenate([sample.patients for sample in samples]),
        pictures=np.concatenate([sample.pictures for sample in samples]),
        features=np.concatenate([sample.features for sample in samples]),
        strong_features=np.concatenate(strong) if len(strong) == len(samples) else None,
        properties=pd.concat([sample.properties for sample in samples], join="inner", ignore_index=True),
        attributes=pd.concat(attributes, ignore_index=True),
        outputs=pd.concat([sample.outputs for sample in samples], join="inner", ignore_index=True),
        faults=samples[0].faults,
        counted=samples[0].counted,
        unit=samples[0].unit,
        is_scaled=samples[0].is_scaled,
        ranks=np.concatenate(ranks) if len(ranks) == len(samples) else None,
    )
