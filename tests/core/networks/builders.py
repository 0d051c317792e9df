import io

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import ExifTags, Image

from shiftwatch.core.cases.pixels.original import Original
from shiftwatch.core.example.fundus import Eye, photograph
from shiftwatch.core.networks.batch import Batch
from tests.builders import noise

SIZE = 80
UNIT = {"mean": (0.0,) * 3, "std": (1.0,) * 3}
PIXELS = np.stack([noise(seed, size=160) for seed in range(4)])
BATCH = Batch([Original(pixels) for pixels in PIXELS])


def write_onnx(path, outputs, batch="n", size=SIZE):
    """The logits are minus and plus the mean red; every other output follows from them."""
    weights = {"w": [[-1, 1], [0, 0], [0, 0]], "difference": [[-1], [1]]}
    nodes = [
        helper.make_node("GlobalAveragePool", ["x"], ["mean"]),
        helper.make_node("Flatten", ["mean"], ["features"]),
        helper.make_node("MatMul", ["features", "w"], ["logits"]),
        helper.make_node("MatMul", ["logits", "difference"], ["logit"]),
        helper.make_node("Softmax", ["logits"], ["chances"]),
        helper.make_node("Sigmoid", ["logit"], ["chance"]),
        helper.make_node("Neg", ["logits"], ["other"]),
        helper.make_node("ArgMax", ["logits"], ["label"], axis=1, keepdims=0),
        helper.make_node("Cast", ["label"], ["float label"], to=TensorProto.FLOAT),
    ]
    kinds = [TensorProto.INT64 if name == "label" else TensorProto.FLOAT for name in outputs]
    graph = helper.make_graph(
        nodes,
        "red",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, 3, size, size])],
        [helper.make_tensor_value_info(name, kind, None) for name, kind in zip(outputs, kinds, strict=True)],
        [numpy_helper.from_array(np.array(values, np.float32), name) for name, values in weights.items()],
    )
    onnx.save(helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def fundus(seed, size):
    eye = Eye(seed, pigment=0.5, grade=seed % 5, age=50, right=True)
    pixels = photograph(eye, np.random.default_rng(seed), poor=False, new_camera=False)
    return Image.fromarray(pixels).resize(size)


def jpeg(picture, orientation=1, **options):
    exif, written = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    picture.save(written, "JPEG", quality=95, exif=exif, **options)
    return Original(written.getvalue(), "1", shortcut=True)
