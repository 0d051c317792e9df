"""The features that the peers' tests are usually given: the last layer of ResNet-50 or DINOv2, at 224 pixels."""

from functools import cache

import numpy as np
import timm
import torch

from shiftwatch.core.cases.network_input import network_input
from shiftwatch.core.networks.arrays import array
from shiftwatch.core.networks.device import device, tensor
from shiftwatch.core.networks.encoder import SOFTWARE
from shiftwatch.core.networks.features import cache_keys, computed_once
from shiftwatch.core.networks.hardware import fast_precision
from shiftwatch.core.networks.weights import normalised

NETWORKS = {
    "ResNet-50": ("resnet50.a1_in1k", {}),
    "DINOv2": ("vit_small_patch14_dinov2.lvd142m", {"img_size": 224}),
}


@cache
def _network(title):
    name, options = NETWORKS[title]
    network = timm.create_model(name, pretrained=True, num_classes=0, **options).eval()
    return network.to(device(), memory_format=torch.channels_last)


def last_layer(images, title):
    images, network, precision = images.without_shortcut(), _network(title), getattr(torch, fast_precision())

    def compute(rows):
        pixels = np.stack([network_input(images, row, 224) for row in rows])
        with torch.inference_mode(), torch.autocast(device().type, precision, precision != torch.float32):
            return array(network(normalised(tensor(pixels))).float())

    return computed_once(
        images.home,
        compute,
        cache_keys(images, images.preprocessing.cache_key),
        pipeline=f"{title}, {precision}, {SOFTWARE}",
        width=network.num_features,
        batch_size=8,
        stage=title,
    )
