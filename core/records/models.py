"""The workspace's models."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..networks.model_settings import ModelSettings
from .seals import file_digest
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


class _Models(Shelf[StoredModel]):
    place, noun, kind = "models", "model", StoredModel

    def recorded(self, item: StoredModel) -> dict[str, Any]:
        return {"name": item.name, "settings": item.settings, "weights_hash": item.weights_hash}

    def is_whole(self, item: StoredModel) -> bool:
        return file_digest(self.folder(item) / item.file) == item.weights_hash


MODELS = _Models()
