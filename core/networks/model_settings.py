"""How to run a monitored model. Plain values, so that screens need not import torch to show them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..cases.preprocessing import Preprocessing
from ..errors import InputError
from ..wording import class_key, listing

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NORMALISATIONS = {
    "imagenet": ("ImageNet's mean and spread", IMAGENET_MEAN, IMAGENET_STD),
    "unit": ("From 0 to 1", (0.0,) * 3, (1.0,) * 3),
    "signed": ("From -1 to 1", (0.5,) * 3, (0.5,) * 3),
    "raw": ("From 0 to 255", (0.0,) * 3, (1 / 255,) * 3),
}
NETWORKS = {"resnet50": "ResNet-50", "resnet18": "ResNet-18", "shallow": "Shallow network"}
LIBRARIES = ("timm", "torchvision", "onnx")
USUAL_ARCHITECTURES = {
    "torchvision": (
        *(f"resnet{depth}" for depth in (18, 34, 50, 101, 152)),
        *(f"densenet{depth}" for depth in (121, 169, 201)),
        *("resnext50_32x4d", "wide_resnet50_2", "inception_v3", "googlenet", "convnext_tiny", "vgg16"),
        *("efficientnet_b0", "efficientnet_b4", "efficientnet_v2_s", "mobilenet_v2", "mobilenet_v3_large"),
        "vit_b_16",
    ),
    "timm": (
        *("resnet18", "resnet50", "densenet121", "inception_resnet_v2", "mobilenetv3_large_100"),
        *(f"efficientnet_b{size}" for size in range(5)),
        *(f"convnext_{size}" for size in ("tiny", "small", "base")),
        *(f"vit_{size}_patch16_224" for size in ("small", "base", "large")),
        *("efficientnetv2_s", "swin_tiny_patch4_window7_224"),
    ),
}
"""Those that are recognised from a file. Any other of the two libraries can be named."""
STAND_IN = "stand-in"
MODEL, STAND_IN_MODEL = "Model", "Stand-in model"
WITH_TRANSFORM_INPUT = ("googlenet", "inceptionv3")
NO_MAPS_FOR_ONNX = (
    "Attention maps need a network's gradients, which ONNX Runtime does not give. "
    "Add the model's PyTorch weights, or train a stand-in."
)


def architecture_key(name: str) -> str:
    """The same for ResNet-18, resnet18 and resnet18.a1_in1k."""
    return re.sub(r"[\s_-]", "", name.partition(".")[0]).casefold()


@dataclass(frozen=True)
class ModelSettings(Preprocessing):
    library: str
    """timm, torchvision, onnx or stand-in."""
    architecture: str
    """Empty for ONNX, and for a stand-in on cached features."""
    classes: tuple[str, ...]
    """In the order of the outputs. A single output is the chance of the second of two classes."""
    size: int = 224
    mean: tuple[float, ...] = IMAGENET_MEAN
    std: tuple[float, ...] = IMAGENET_STD
    probabilities: bool = False
    """Whether the network ends in its own softmax or sigmoid."""
    transform_input: bool | None = None
    """torchvision's option for GoogLeNet and Inception. None for what its pretrained weights need."""
    output: str = ""
    """The name of the ONNX output that holds the scores, where several could."""

    def __post_init__(self) -> None:
        if self.library not in (*LIBRARIES, STAND_IN):
            raise InputError(f"The library must be one of {listing(LIBRARIES)}, not '{self.library}'.")
        if len({class_key(name) for name in self.classes} - {""}) < max(len(self.classes), 2):
            raise InputError("A model needs two or more different class names, in the order of its outputs.")
        if not 16 <= self.size <= 2048:
            raise InputError(f"The input size must be from 16 to 2048 pixels, not {self.size}.")
        if not (len(self.mean) == len(self.std) in (1, 3) and min(self.std) > 0):
            raise InputError(
                "The mean and the spread need one or three numbers each, and the spread above 0."
            )

    @property
    def is_stand_in(self) -> bool:
        return self.library == STAND_IN

    @property
    def can_transform_input(self) -> bool:
        return self.library == "torchvision" and architecture_key(self.architecture) in WITH_TRANSFORM_INPUT

    @property
    def transforms_input(self) -> bool:
        """The pretrained weights take -1 to 1, and torchvision converts to that inside the network."""
        converted_already = {*self.mean, *self.std} == {0.5}
        return not converted_already if self.transform_input is None else self.transform_input


def model_named_in(versions: Mapping[str, str]) -> str:
    """From a result's provenance. Empty if its scores came from the tables."""
    return next((versions[title] for title in (MODEL, STAND_IN_MODEL) if title in versions), "")
