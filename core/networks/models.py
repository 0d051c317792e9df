"""The monitored model behind one interface: it gives a set its score columns."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..errors import InputError
from ..images.columns import is_score
from ..images.imageset import ImageSet
from ..images.prepare import network_input
from ..wording import class_key
from .device import array, device, device_name, tensor
from .features import cache_keys, computed_once
from .model_settings import NO_MAPS_FOR_ONNX, STAND_IN, ModelSettings
from .weights import file_hash, load_into, normalised, read_state


class Model:
    def __init__(self, name: str, settings: ModelSettings, weights_hash: str) -> None:
        self.name, self.settings, self.weights_hash = name, settings, weights_hash

    def score(self, images: ImageSet) -> ImageSet:
        """The same images, with this model's outputs as their `score_<class>` columns."""
        columns = [f"score_{class_key(name)}" for name in self.settings.classes]
        scores = pd.DataFrame(self.probabilities(images).astype(float), columns=columns)
        table = images.table.drop(columns=[name for name in images.table if is_score(name)])
        return replace(images, table=table.join(scores), model=self.provenance())

    def provenance(self) -> dict[str, str]:
        settings = self.settings
        facts = [
            settings.library,
            settings.architecture,
            f"{settings.size} pixels",
            "fundus crop" * settings.crop,
        ]
        title = "Stand-in model" if settings.library == STAND_IN else "Model"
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

    def _through(self, forward: Any, images: ImageSet, variant: str) -> np.ndarray:
        settings = self.settings

        def compute(rows: Sequence[int]) -> np.ndarray:
            pixels = np.stack([network_input(images, row, settings.size, crop=settings.crop) for row in rows])
            with torch.inference_mode():
                return self.as_probabilities(forward(self.prepared(pixels)))

        return computed_once(
            compute,
            *cache_keys(images, variant),
            pipeline=f"{self.weights_hash}, {settings}, {device_name()}",
            width=len(settings.classes),
            batch_size=max(4 * 224**2 // settings.size**2, 1) * (16 if device().type == "cuda" else 1),
            stage=f"Running {self.name} on {images.name}",
        )

    def as_probabilities(self, outputs: torch.Tensor) -> np.ndarray:
        outputs, classes = outputs.float().reshape(len(outputs), -1), len(self.settings.classes)
        if outputs.shape[1] not in (classes, 1 if classes == 2 else classes):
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
            outputs = outputs.softmax(1) if outputs.shape[1] > 1 else outputs.sigmoid()
        return array(outputs if outputs.shape[1] > 1 else torch.cat([1 - outputs, outputs], dim=1))


class TorchModel(Model):
    def __init__(self, name: str, settings: ModelSettings, path: Path) -> None:
        super().__init__(name, settings, file_hash(path))
        state = read_state(path)
        rows = {len(value) for value in state.values() if value.ndim == 2}
        outputs = 1 if len(settings.classes) == 2 and 1 in rows and 2 not in rows else len(settings.classes)
        self._grey = any(value.ndim == 4 and value.shape[1] == 1 for value in state.values()) and not any(
            value.ndim == 4 and value.shape[1] == 3 for value in state.values()
        )
        self._network = _architecture(settings, outputs, self._grey)
        load_into(self._network, path, f"{settings.architecture} with {len(settings.classes)} classes")
        self._network.to(device()).eval().requires_grad_(False)

    def prepared(self, pixels: np.ndarray) -> torch.Tensor:
        return super().prepared(pixels).mean(1, keepdim=True) if self._grey else super().prepared(pixels)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        try:
            return self._network(batch)
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"{self.name} does not run at {self.settings.size} pixels. Check its input size."
            ) from error

    def network_for(self, images: ImageSet, row: int) -> torch.nn.Module:
        return self._network


def _architecture(settings: ModelSettings, outputs: int, grey: bool) -> torch.nn.Module:
    import timm
    import torchvision

    name = settings.architecture.split(".")[0]
    # Only names in the libraries' own lists: timm would also fetch 'hf-hub:' names from the network.
    if settings.library == "torchvision" and name in torchvision.models.list_models(torchvision.models):
        return torchvision.models.get_model(name, weights=None, num_classes=outputs)
    if settings.library == "timm" and name in timm.list_models():
        options: dict[str, Any] = {"num_classes": outputs, "in_chans": 1 if grey else 3}
        if timm.get_pretrained_cfg_value(name, "fixed_input_size"):
            options["img_size"] = settings.size
        return timm.create_model(name, pretrained=False, **options)
    raise InputError(
        f"{settings.library} has no architecture '{name}'. Give its exact name, such as resnet50."
    )


class OnnxModel(Model):
    def __init__(self, name: str, settings: ModelSettings, path: Path) -> None:
        super().__init__(name, settings, file_hash(path))
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is on by default, and this must precede the import.
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(
                path.read_bytes(), providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's types derive from Exception alone.
            raise InputError(
                f"{name} is not an ONNX model in one file. Export it with its weights inside."
            ) from error
        self._input, *others = self._session.get_inputs()
        if others or len(self._input.shape) != 4 or self._input.type != "tensor(float)":
            raise InputError(f"{name} must take one batch of float32 images. Export it in that way.")

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        shape = self._input.shape
        channels_last = shape[3] in (1, 3)
        batch = batch.mean(1, keepdim=True) if shape[3 if channels_last else 1] == 1 else batch
        values = np.ascontiguousarray(array(batch.permute(0, 2, 3, 1) if channels_last else batch))
        try:  # One at a time, as exports often fix the batch size at 1.
            outputs = [self._session.run(None, {self._input.name: one[None]})[0].ravel() for one in values]
        except Exception as error:
            raise InputError(
                f"{self.name} takes input of shape {shape}, not {self.settings.size} pixels. Correct the input size."
            ) from error
        return torch.tensor(np.stack(outputs))

    def network_for(self, images: ImageSet, row: int) -> torch.nn.Module:
        raise InputError(NO_MAPS_FOR_ONNX)


def open_model(
    path: str | os.PathLike[str],
    classes: Sequence[str],
    architecture: str = "",
    *,
    name: str = "",
    **options: Any,
) -> Model:
    """A model from safetensors or a state dict with its architecture, or from ONNX without one.

    `options` are the other fields of `ModelSettings`: library, size, mean, std, crop and probabilities.
    """
    options.setdefault("library", "timm" if architecture else "onnx")
    settings = ModelSettings(architecture=architecture, classes=tuple(map(str, classes)), **options)
    return model_from(Path(path), name or Path(path).name, settings)


def model_from(path: Path, name: str, settings: ModelSettings) -> Model:
    if not path.is_file():
        raise InputError(f"The model file {path} does not exist. Check the path.")
    return (OnnxModel if settings.library == "onnx" else TorchModel)(name, settings, path)
