"""The workspace's models."""

from dataclasses import dataclass
from datetime import datetime

from ..networks.model_settings import ModelSettings
from .shelf import Shelf


@dataclass(frozen=True)
class StoredModel:
    id: str
    name: str
    created: datetime
    settings: ModelSettings
    file: str
    weights_hash: str
    trained_on: str = ""
    """For a stand-in: the name that its reference had."""


MODELS = Shelf("models", "model", StoredModel)
