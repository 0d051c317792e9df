"""Add, train, open and preview the workspace's models. torch is imported only to run one."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..images.imageset import ImageSet
from ..networks.model_settings import STAND_IN, ModelSettings
from ..records.database import now
from ..records.models import MODELS, StoredModel
from ..records.shelf import shelves_lock
from ..views import View
from ..wording import class_key, group_name
from ..workspace import Scratch, new_id, write_whole
from .sets import StoredSet, open_set

if TYPE_CHECKING:
    from ..networks.models import Model

__all__ = ["MODELS", "StoredModel"]

_FOLDS = "folds.json"
_PREVIEWED = 48


def add_model(content: IO[bytes], file_name: str, name: str, settings: ModelSettings) -> StoredModel:
    """Keep a copy of the weights, once they have loaded and run with these settings."""
    with Scratch() as staging:
        path = staging / "weights" / (Path(file_name).name or "model")
        path.parent.mkdir()
        with path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        return _publish(_tried(path, name, settings), f"weights/{path.name}", staging)


def change_settings(stored: StoredModel, settings: ModelSettings) -> StoredModel:
    _tried(MODELS.intact_folder(stored) / stored.file, stored.name, settings)
    with shelves_lock():
        MODELS.update(changed := replace(MODELS.find(stored.id), settings=settings))
    return changed


def _tried(path: Path, name: str, settings: ModelSettings) -> "Model":
    from ..networks.models import model_from

    model = model_from(path, name, settings)
    model.check()
    return model


def add_stand_in(reference: StoredSet, name: str = "", **options: Any) -> StoredModel:
    from safetensors.torch import save

    from ..networks.stand_in import train_stand_in

    model = train_stand_in(
        open_set(reference), name=name or f"Stand-in for {reference.recorded_name}", **options
    )
    with Scratch() as staging:
        write_whole(staging / "weights.safetensors", save(model.state))
        write_whole(staging / _FOLDS, msgspec.json.encode(model.folds))
        return _publish(model, "weights.safetensors", staging, reference.recorded_name)


def _publish(model: "Model", file: str, staging: Path, trained_on: str = "") -> StoredModel:
    with shelves_lock():
        name = MODELS.free_name(model.name)
        stored = StoredModel(new_id(), name, now(), model.settings, file, model.weights_hash, trained_on)
        MODELS.publish(stored, staging)
    return stored


def load_model(stored: StoredModel) -> "Model":
    from ..networks.models import model_from
    from ..networks.stand_in import StandIn
    from ..networks.weights import read_state

    folder = MODELS.intact_folder(stored)
    if stored.settings.library != STAND_IN:
        return model_from(folder / stored.file, stored.name, stored.settings)
    folds = msgspec.json.decode((folder / _FOLDS).read_bytes(), type=dict[str, int])
    return StandIn(stored.name, stored.settings, read_state(folder / stored.file), folds)


def preview(model: "Model", images: ImageSet) -> tuple[list[View], list[str]]:
    """Predictions for a few images, and remarks that would give a wrong setting away."""
    some = images.select(np.random.default_rng(0).permutation(len(images))[:_PREVIEWED])
    chances, classes = model.probabilities(some), model.settings.classes
    answers = [classes[best] for best in chances.argmax(axis=1)]
    labels = some.table["label"].dropna().map(group_name).to_dict() if "label" in some.table else {}
    views = [
        View(
            some.picture(row),
            f"Model: {answer} ({chances[row].max():.0%})" + f"\nLabel: {labels.get(row)}" * (row in labels),
        )
        for row, answer in enumerate(answers[:12])
    ]
    remarks = []
    if labels:
        agreed = sum(class_key(answers[row]) == class_key(label) for row, label in labels.items())
        remarks.append(
            f"The model agrees with the label on {agreed} of {len(labels)} images chosen at random."
        )
    if len(set(answers)) == 1 and len(answers) >= 12:
        remarks.append(
            f"It answers '{answers[0]}' for all {len(answers)}. Check the normalisation and the input size."
        )
    return views, remarks
