"""Pretrained weights, from a local file or from the model hub. Never random ones."""

import os
import shutil
from functools import cache
from pathlib import Path

from .. import progress
from ..environment import setting
from ..errors import TemporaryError, WeightsError, why_not_downloaded
from ..files import file_hash
from .backbones import QUICK, STRONG

PRETRAINED = {
    QUICK.architecture: "resnet18.a1_in1k",
    "resnet50": "resnet50.a1_in1k",
    STRONG.architecture: "vit_small_patch14_dinov2.lvd142m",
}
# The hub's commit of each, and the SHA-256 of its model.safetensors.
_PINS = {
    "resnet18.a1_in1k": (
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
    "resnet50.a1_in1k": (
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    ),
    "vit_small_patch14_dinov2.lvd142m": (
        "4610ca143709d58a633b6397a74412c2c3842454",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
}


FETCH_AGAIN = (
    "Your engineer can fetch all weights with 'shiftwatch weights FOLDER', and set SHIFTWATCH_WEIGHTS to it."
)


def weights_file(architecture: str) -> Path:
    """SHIFTWATCH_WEIGHTS if set (the encoder's file, or a folder of files), otherwise the hub's copy."""
    name = PRETRAINED[architecture]
    if not (given := setting("WEIGHTS")):
        return _from_hub(name)
    path = Path(given).expanduser()
    if path.is_dir() or architecture != QUICK.architecture:
        path = (path if path.is_dir() else path.parent) / f"{name}.safetensors"
    if not path.is_file():
        quick = " The quick effort does without this file." if architecture == STRONG.architecture else ""
        raise WeightsError(f"SHIFTWATCH_WEIGHTS leads to {path}, which does not exist. {FETCH_AGAIN}{quick}")
    return path


def has_weights(architecture: str) -> bool:
    """Whether they are here, or could be downloaded now."""
    try:
        return bool(weights_file(architecture))
    except (WeightsError, TemporaryError):
        return False


def weights_hash(path: Path) -> str:
    """The file is read again only once it has changed."""
    status = path.stat()
    return _hash_of(path, (status.st_size, status.st_mtime_ns))


@cache
def _hash_of(path: Path, version: tuple[int, int]) -> str:
    return file_hash(path)


def _from_hub(name: str) -> Path:
    commit, expected = _PINS[name]
    path = _downloaded(name, commit)
    if (found := weights_hash(path)) != expected:
        raise WeightsError(
            f"The downloaded weights of timm/{name} are damaged or were replaced: their SHA-256 is {found}, not "
            f"{expected}. Delete {path.resolve()} and try again. If that does not help, ask your engineer to check "
            "this machine's proxy or mirror."
        )
    return path


def _downloaded(name: str, commit: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import (
        constants,
        get_hf_file_metadata,
        hf_hub_download,
        hf_hub_url,
        try_to_load_from_cache,
    )

    repository, file = f"timm/{name}", "model.safetensors"
    if isinstance(kept := try_to_load_from_cache(repository, file, revision=commit), str):
        return Path(kept)
    progress.report("Downloading the network's weights, once")
    # Some sites set it to years, meaning no limit. The hub's client then overflows a timer, and never connects.
    patience = constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    try:
        # One try, since the download would spend half a minute on retries at a site with no network.
        get_hf_file_metadata(hf_hub_url(repository, file, revision=commit), timeout=patience)
        return Path(hf_hub_download(repository, file, revision=commit))
    except Exception as error:  # The hub client raises its HTTP library's types as well as its own.
        raise TemporaryError(
            f"Shiftwatch needs its pretrained weights (timm/{name}), and could not download them: "
            f"{why_not_downloaded(error)}. Connect this "
            "machine to the internet once. Or ask your engineer to run 'shiftwatch weights FOLDER' on another "
            "machine, copy that folder here, and set SHIFTWATCH_WEIGHTS to it."
        ) from error


def copy_pretrained(folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    return [shutil.copyfile(_from_hub(name), folder / f"{name}.safetensors") for name in PRETRAINED.values()]
