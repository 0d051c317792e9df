"""The workspace's models. torch is imported only to run one."""

import shutil
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import msgspec

from ..cases.image_set import ImageSet
from ..files import new_id, now, write_whole
from ..home import Scratch
from ..networks.model_settings import ModelSettings
from .actor import Right
from .folders import Damaged, Folders
from .seals import file_digest
from .set_revisions import any_revised_since
from .sets import Sets
from .trail import Event

if TYPE_CHECKING:
    from ..networks.models import Model

_FOLDS = "folds.json"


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
    trained_set: str = ""
    """And its ID, unless it is of format 2."""


class ModelChanged(Event[dict[str, Any] | None]):
    kind, right = "model", Right.MANAGE_DATA


class Models(Folders[StoredModel]):
    place, event, description = "models", ModelChanged, StoredModel

    def recorded(self, item: StoredModel) -> dict[str, Any]:
        return {"name": item.name, "settings": item.settings, "weights_hash": item.weights_hash}

    def is_whole(self, item: StoredModel) -> bool:
        return file_digest(self.folder(item) / item.file) == item.weights_hash

    def load(self, stored: StoredModel) -> "Model":
        return _loaded(self.intact_folder(stored), stored)

    def add(self, content: IO[bytes], file_name: str, name: str, settings: ModelSettings) -> StoredModel:
        """Keep a copy of the weights, once they have loaded and run with these settings."""
        self.workspace.require(self.event)
        with Scratch(self.home) as staging:
            path = staging / "weights" / (Path(file_name).name or "model")
            path.parent.mkdir()
            with path.open("wb") as copy:
                shutil.copyfileobj(content, copy)
            return self._keep(_tried(path, name, settings), f"weights/{path.name}", staging)

    def add_stand_in(
        self, reference: ImageSet, name: str = "", *, set_id: str = "", **options: Any
    ) -> StoredModel:
        """`options` are those of `train_stand_in`."""
        from safetensors.torch import save

        from ..networks.stand_in import train_stand_in

        self.workspace.require(self.event)
        model = train_stand_in(reference, name=name or f"Stand-in for {reference.recorded_name}", **options)
        with Scratch(self.home) as staging:
            write_whole(staging / "weights.safetensors", save(model.state))
            write_whole(staging / _FOLDS, msgspec.json.encode(model.folds))
            return self._keep(
                model, "weights.safetensors", staging, trained_on=reference.recorded_name, trained_set=set_id
            )

    def _keep(self, model: "Model", file: str, staging: Path, **origin: str) -> StoredModel:
        with self.lock:
            name = self.free_name(model.name)
            stored = StoredModel(new_id(), name, now(), model.settings, file, model.weights_hash, **origin)
            self.publish(stored, staging)
        return stored

    def is_outdated(self, stored: StoredModel) -> bool:
        """Whether it is a stand-in whose set has been corrected or labelled since."""
        trained = [stored.trained_set] if stored.trained_set else []
        return any_revised_since(Sets(self.workspace), trained, stored.created)

    def change_settings(self, stored: StoredModel, settings: ModelSettings) -> StoredModel:
        _tried(self.intact_folder(stored) / stored.file, stored.name, settings)
        with self.lock:
            self.update(changed := replace(self.find(stored.id), settings=settings))
        return changed

    def delete(self, stored: StoredModel | Damaged) -> None:
        self.remove(stored)
        _loaded.cache_clear()


def _tried(path: Path, name: str, settings: ModelSettings) -> "Model":
    from ..networks.models import model_from

    model = model_from(path, name, settings)
    model.check()
    return model


@lru_cache(maxsize=3)
def _loaded(folder: Path, stored: StoredModel) -> "Model":
    from ..networks.models import model_from
    from ..networks.stand_in import StandIn
    from ..networks.weights import read_state

    if not stored.settings.is_stand_in:
        return model_from(folder / stored.file, stored.name, stored.settings)
    folds = msgspec.json.decode((folder / _FOLDS).read_bytes(), type=dict[str, int])
    return StandIn(stored.name, stored.settings, read_state(folder / stored.file), folds)
