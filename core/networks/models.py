"""The monitored model behind one interface: it gives a set its score columns."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..cases.columns import is_score, part_columns
from ..cases.image_set import ImageSet
from ..cases.network_input import network_input
from ..errors import InputError
from ..files import file_hash
from ..wording import class_key, listing
from .architectures import network_to_fit, without_auxiliary_heads
from .arrays import array
from .device import device, tensor, within_memory
from .encoder import SOFTWARE
from .features import cache_keys, computed_once
from .hardware import device_name, on_gpu
from .model_settings import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    MODEL,
    NO_MAPS_FOR_ONNX,
    STAND_IN_MODEL,
    ModelSettings,
)
from .onnx_graph import OnnxGraph
from .weights import load_into, normalised, read_state


class Model:
    def __init__(self, name: str, settings: ModelSettings, weights_hash: str) -> None:
        self.name, self.settings, self.weights_hash = name, settings, weights_hash

    def score(self, images: ImageSet) -> ImageSet:
        """The same images, with this model's outputs as their `score_<class>` columns."""
        columns = [f"score_{class_key(name)}" for name in self.settings.classes]
        scores = pd.DataFrame(self.probabilities(images).astype(float), columns=columns)
        table = images.table.drop(
            columns=[
                name
                for name in images.table
                if is_score(name) or name in part_columns("result", images.table)
            ]
        )
        return replace(images, table=table.join(scores), model=self.provenance())

    def provenance(self) -> dict[str, str]:
        settings = self.settings
        facts = [
            settings.library,
            settings.architecture,
            f"{settings.size} pixels",
            *settings.steps,
            "transform_input" if settings.can_transform_input and settings.transforms_input else "",
            settings.output and f"output {settings.output}",
        ]
        title = STAND_IN_MODEL if settings.is_stand_in else MODEL
        return {
            title: f"{self.name} ({', '.join(filter(None, facts))})",
            f"{title}'s weights (SHA-256)": self.weights_hash,
        }

    def probabilities(self, images: ImageSet) -> np.ndarray:
        return self._through(self.forward, images, "")

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def network_for(self, images: ImageSet, row: int) -> torch.nn.Module:
        """The network that scores this image, for attention maps."""
        raise NotImplementedError

    def prepared(self, pixels: np.ndarray) -> torch.Tensor:
        return normalised(tensor(pixels), self.settings.mean, self.settings.std)

    def check(self) -> None:
        """Refuse settings with which the model does not run, or that leave a choice open."""
        within_memory(
            lambda part: self.as_probabilities(self.forward(self.prepared(part))), self._trial_pixels()
        )

    def _trial_pixels(self) -> np.ndarray:
        """Bright and dim noise."""
        size = self.settings.size
        noise = np.random.default_rng(0).integers(0, 256, (size, size, 3), dtype=np.uint8)
        return np.stack([noise, noise // 4])

    @property
    def batch_size(self) -> int:
        return max(4 * 224**2 // self.settings.size**2, 1) * (16 if on_gpu() else 1)

    def _through(self, forward: Any, images: ImageSet, variant: str) -> np.ndarray:
        settings, images = self.settings, images.prepared_as(self.settings)

        def compute(rows: Sequence[int]) -> np.ndarray:
            pixels = np.stack([network_input(images, row, settings.size) for row in rows])
            return within_memory(lambda part: self.as_probabilities(forward(self.prepared(part))), pixels)

        return computed_once(
            images.home,
            compute,
            cache_keys(images, variant),
            pipeline=f"{self.weights_hash}, {settings}, {device_name()}, {SOFTWARE}",
            width=len(settings.classes),
            batch_size=self.batch_size,
            stage=f"Running {self.name} on {images.name}",
        )

    def as_probabilities(self, outputs: torch.Tensor) -> np.ndarray:
        outputs, classes = outputs.float().reshape(len(outputs), -1), len(self.settings.classes)
        if not self._fits(outputs):
            raise InputError(
                f"{self.name} has {outputs.shape[1]} outputs, but {classes} class names were given. Give a name "
                "for each output, or two names for a single output."
            )
        if not outputs.isfinite().all():
            raise InputError(f"{self.name} gives outputs that are not numbers. Check its normalisation.")
        in_range = bool(((outputs >= 0) & (outputs <= 1.0001)).all())
        if self.settings.probabilities and not in_range:
            raise InputError(
                f"{self.name} gives outputs outside 0 to 1. Say that they are not probabilities."
            )
        if not self.settings.probabilities:
            if outputs.shape[1] > 1 and in_range and ((outputs.sum(1) - 1).abs() < 1e-5).all():
                raise InputError(
                    f"{self.name}'s outputs already add up to 1. Say that they are probabilities."
                )
            outputs = _activated(outputs)
        return array(_for_each_class(outputs))

    def _fits(self, outputs: torch.Tensor) -> bool:
        return max(outputs.shape[1], 2) == len(self.settings.classes)


def _activated(logits: torch.Tensor) -> torch.Tensor:
    return logits.softmax(1) if logits.shape[1] > 1 else logits.sigmoid()


def _for_each_class(chances: torch.Tensor) -> torch.Tensor:
    return chances if chances.shape[1] > 1 else torch.cat([1 - chances, chances], dim=1)


def _alike(first: torch.Tensor, second: torch.Tensor) -> bool:
    return torch.allclose(_for_each_class(first), _for_each_class(second), atol=1e-4)


def _is_class(outputs: torch.Tensor) -> bool:
    return outputs.shape[1] == 1 and bool((outputs == outputs.round()).all())


class TorchModel(Model):
    def __init__(self, name: str, settings: ModelSettings, path: Path) -> None:
        super().__init__(name, settings, file_hash(path))
        state = without_auxiliary_heads(read_state(path))
        self._network, self._grey = network_to_fit(state, settings, path.name)
        described = f"{settings.architecture} at {settings.size} pixels"
        load_into(self._network, state, path.name, described)
        self._network.to(device()).eval().requires_grad_(False)

    def prepared(self, pixels: np.ndarray) -> torch.Tensor:
        return super().prepared(pixels).mean(1, keepdim=True) if self._grey else super().prepared(pixels)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        try:
            return self._network(batch)
        except (torch.OutOfMemoryError, torch.AcceleratorError):  # No fault of the input size.
            raise
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"{self.name} does not run at {self.settings.size} pixels. Check its input size."
            ) from error

    def network_for(self, images: ImageSet, row: int) -> torch.nn.Module:
        return self._network


class OnnxModel(Model):
    def __init__(self, name: str, settings: ModelSettings, path: Path) -> None:
        super().__init__(name, settings, file_hash(path))
        self._graph = OnnxGraph(path, name)

    @property
    def batch_size(self) -> int:
        fixed = self._graph.batch_size
        return math.ceil(super().batch_size / fixed) * fixed

    @cached_property
    def _score_outputs(self) -> list[str]:
        """The outputs that could be the scores; of several that say the same, the one that suits the settings."""
        if self.settings.output:
            return [self._graph.named(self.settings.output)]
        outputs = self._graph.run(self.prepared(self._trial_pixels()))
        # A lone 0 or 1 is a score if the user says so: the model decides, and tells no more.
        if len(outputs) > 1 or not self.settings.probabilities:
            outputs = {name: values for name, values in outputs.items() if not _is_class(values)}
        if not outputs:
            raise InputError(
                f"{self.name} gives only the class that it chose. Export it with its logits or probabilities."
            )
        fitting = {name: values for name, values in outputs.items() if self._fits(values)}
        for (first, logits), (second, other) in permutations(list(fitting.items()), 2):
            if first not in fitting or second not in fitting:
                continue
            if _alike(_activated(logits), other):
                del fitting[first if self.settings.probabilities else second]
            elif _alike(_activated(logits), _activated(other)):
                del fitting[second]
        return list(fitting) or list(outputs)[:1]  # If none fits, `as_probabilities` says why.

    def check(self) -> None:
        if len(self._score_outputs) > 1:
            raise InputError(
                f"{self.name} has several outputs that could be its scores: {listing(self._score_outputs)}. "
                "Name the output to use."
            )
        super().check()

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        # Only a model that was stored without `check`'s question has several; it keeps to its first.
        name = self._score_outputs[0]
        return self._graph.run(batch, [name])[name]

    def network_for(self, images: ImageSet, row: int) -> torch.nn.Module:
        raise InputError(NO_MAPS_FOR_ONNX)


def open_model(
    path: str | os.PathLike[str],
    classes: Sequence[str],
    architecture: str = "",
    *,
    name: str = "",
    library: str | None = None,
    size: int = 224,
    mean: Sequence[float] = IMAGENET_MEAN,
    std: Sequence[float] = IMAGENET_STD,
    crop: bool = False,
    probabilities: bool = False,
    transform_input: bool | None = None,
    output: str = "",
) -> Model:
    """A model from safetensors or a state dict with its architecture, or from ONNX without one.

    The options are those of `ModelSettings`. `library` is by default timm, or onnx without an architecture.

    >>> model = open_model("grader.safetensors", ["healthy", "referable"], "resnet18", size=64)
    >>> list(model.score(open_images("darker")).table.filter(like="score"))
    ['score_healthy', 'score_referable']
    """
    settings = ModelSettings(
        library or ("timm" if architecture else "onnx"),
        architecture,
        tuple(map(str, classes)),
        size=size,
        mean=tuple(mean),
        std=tuple(std),
        crop=crop,
        probabilities=probabilities,
        transform_input=transform_input,
        output=output,
    )
    model = model_from(Path(path), name or Path(path).name, settings)
    model.check()
    return model


def model_from(path: Path, name: str, settings: ModelSettings) -> Model:
    if not path.is_file():
        raise InputError(f"The model file {path} does not exist. Check the path.")
    return (OnnxModel if settings.library == "onnx" else TorchModel)(name, settings, path)
