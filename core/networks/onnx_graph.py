"""An ONNX file in ONNX Runtime: any number of images in, whatever batch size and layout it was exported with."""

import os
from pathlib import Path

import numpy as np
import torch

from ..errors import InputError
from ..wording import listing
from .arrays import array


class OnnxGraph:
    def __init__(self, path: Path, name: str) -> None:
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
        inputs, self._name = self._session.get_inputs(), name
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type != "tensor(float)":
            raise InputError(f"{name} must take one batch of float32 images. Export it in that way.")
        self._input = inputs[0]
        # Where the size is open, one at a time: some exports fix it at 1 inside the graph.
        self.batch_size = self._input.shape[0] if _is_fixed(self._input.shape[0]) else 1
        self._outputs = [
            output.name
            for output in self._session.get_outputs()
            if output.type.startswith("tensor(") and output.type != "tensor(string)"
        ]

    def named(self, output: str) -> str:
        if output not in self._outputs:
            raise InputError(f"{self._name} has no output '{output}'. Name one of {listing(self._outputs)}.")
        return output

    def run(self, batch: torch.Tensor, outputs: list[str] | None = None) -> dict[str, torch.Tensor]:
        """A row an image, for each of the outputs that has as much for every image."""
        names, size, values = outputs or self._outputs, self.batch_size, self._laid_out(batch)
        filled = np.pad(values, [(0, -len(values) % size), (0, 0), (0, 0), (0, 0)], mode="edge")
        try:
            runs = [
                self._session.run(names, {self._input.name: np.ascontiguousarray(part)})
                for part in np.split(filled, len(filled) // size)
            ]
        except Exception as error:
            raise InputError(
                f"{self._name} does not run at {batch.shape[-1]} pixels. Correct the input size, or check "
                "the export."
            ) from error
        return {
            name: torch.tensor(np.array(parts, np.float32)).reshape(len(filled), -1)[: len(values)]
            for name, *parts in zip(names, *runs, strict=False)
            if {part.size for part in parts} == {parts[0].size} - {0} and parts[0].size % size == 0
        }

    def _laid_out(self, batch: torch.Tensor) -> np.ndarray:
        shape = self._input.shape[1:]
        channels_last = shape[2] in (1, 3)
        channels, *sides = (shape[2], *shape[:2]) if channels_last else shape
        if _is_fixed(channels) and channels not in (1, 3):
            raise InputError(f"{self._name} takes {channels} channels. Export it for grey or RGB images.")
        if any(_is_fixed(side) and side != batch.shape[-1] for side in sides):
            advice = "Correct the input size" if sides[0] == sides[1] else "Export it for square images"
            raise InputError(
                f"{self._name} takes {sides[1]} x {sides[0]} pixels, not {batch.shape[-1]}. {advice}."
            )
        batch = batch.mean(1, keepdim=True) if channels == 1 else batch
        return array(batch.permute(0, 2, 3, 1) if channels_last else batch)


def _is_fixed(dimension: int | str | None) -> bool:
    return isinstance(dimension, int) and dimension > 0
