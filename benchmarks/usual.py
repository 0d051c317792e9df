"""The usual way from files to features: Pillow in a DataLoader, and a timm network as it comes."""

import os

import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import transforms


def usual_features(files, architecture="resnet50.a1_in1k", size=224, *, pretrained=True):
    """The last layer. On a GPU it runs in half precision; on a CPU in float32, at the fastest batch size."""
    on_gpu = torch.cuda.is_available()
    device = "cuda" if on_gpu else "cpu"
    network = timm.create_model(architecture, pretrained=pretrained, num_classes=0).eval().to(device)
    prepare = transforms.Compose(
        [transforms.Resize((size, size)), transforms.ToTensor(), transforms.Normalize(0.45, 0.225)]
    )
    loader = DataLoader(
        files,
        64 if on_gpu else 8,
        num_workers=min(os.cpu_count(), 16),
        collate_fn=lambda batch: torch.stack([prepare(Image.open(file).convert("RGB")) for file in batch]),
        multiprocessing_context="fork",
        pin_memory=on_gpu,
    )
    with torch.inference_mode(), torch.autocast(device, enabled=on_gpu):
        features = torch.empty(len(files), network.num_features)
        for rows, batch in zip(features.split(loader.batch_size), loader, strict=True):
            rows.copy_(network(batch.to(device, non_blocking=True)))
    return features.numpy()
