"""MedMNIST v2 (Yang et al., Scientific Data 2023): its `.npz` layout, and downloads of the 2-D sets."""

import hashlib
import http.client
import urllib.request
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from .. import progress
from ..cases import limits
from ..cases.pixels.levels import Levels
from ..environment import setting
from ..errors import InputError, TemporaryError, why_not_downloaded
from ..files import SHIPPED
from ..wording import column_name
from .inventory import Scan, records_frame
from .listing import check_file_count
from .scan import inspect_picture

SIZES = (28, 64, 128, 224)
_SPLITS = ("train", "val", "test")
_PUBLISHED_AT = "https://zenodo.org/records/10519652/files"


@dataclass(frozen=True)
class Collection:
    title: str
    licence: str
    images: int
    classes: list[str]
    md5: dict[int, str]


@cache
def catalogue() -> dict[str, Collection]:
    return msgspec.json.decode((SHIPPED / "medmnist.json").read_bytes(), type=dict[str, Collection])


def download(name: str, size: int, folder: Path) -> Path:
    """Fetch a published file into `folder` and check it against the published checksum."""
    file = f"{name}.npz" if size == 28 else f"{name}_{size}.npz"
    address = f"{setting('MEDMNIST_URL') or _PUBLISHED_AT}/{file}?download=1"
    checksum = hashlib.md5(usedforsecurity=False)
    with (folder / file).open("wb") as copy:
        try:
            with urllib.request.urlopen(address, timeout=30) as response:
                total = int(response.headers.get("Content-Length") or 0)
                while block := response.read(2**20):
                    copy.write(block)
                    checksum.update(block)
                    progress.report("Downloading", copy.tell(), max(total, copy.tell()))
        except (OSError, http.client.HTTPException) as error:
            raise TemporaryError(
                f"{file} could not be downloaded ({why_not_downloaded(error)}). Try again later, "
                "or fetch the file from medmnist.com and upload it."
            ) from error
    if checksum.hexdigest() != catalogue()[name].md5[size]:
        raise TemporaryError(f"The download of {file} does not match its published checksum. Try again.")
    return folder / file


def holds_arrays(files: list[str]) -> bool:
    """Whether these are the members of an unpacked `.npz` file."""
    return bool(files) and all(file.endswith(".npy") for file in files)


def scan_arrays(folder: Path, name: str) -> Scan:
    """Every row is kept, also blank and repeated ones, so that the set stays the published one."""
    splits = [split for split in _SPLITS if (folder / f"{split}_images.npy").exists()]
    if not splits:
        raise InputError(f"{name} is not a MedMNIST file: it has no train_images, val_images or test_images.")
    rows: list[tuple] = []
    headers = []
    for split in splits:
        images, labels = _load(folder, split, name)
        check_file_count(len(rows) + len(images), name)
        for frame, image in enumerate(images):
            progress.report(f"Reading the {split} images", frame, len(images))
            facts = inspect_picture(Levels(np.asarray(image)), (image.shape[1], image.shape[0]))
            rows.append((f"{split}/{frame:06}", f"{split}_images.npy".encode(), frame, facts.picture, *facts))
        headers.append(_label_columns(labels, name).assign(split=split))
    return Scan(records_frame(rows), pd.concat(headers, ignore_index=True).astype("str"), [])


def _load(folder: Path, split: str, name: str) -> tuple[np.ndarray, np.ndarray]:
    try:
        images, labels = (
            np.load(folder / f"{split}_{part}.npy", mmap_mode="r", allow_pickle=False)
            for part in ("images", "labels")
        )
    except (OSError, ValueError, EOFError) as error:
        raise InputError(
            f"{name} needs {split}_images and {split}_labels as plain arrays of numbers; pickled objects "
            "are never loaded. Download it again from medmnist.com."
        ) from error
    flat = images.ndim == 3 or (images.ndim == 4 and images.shape[3] == 3)
    if not flat or images.dtype != np.uint8 or not 0 < np.prod(images.shape[1:3]) <= limits.PIXELS_AN_IMAGE:
        raise InputError(
            f"{name} holds {images.dtype} arrays of shape {images.shape[1:]}, not 8-bit 2-D images. "
            "Choose one of the twelve 2-D sets."
        )
    if labels.shape[:1] != images.shape[:1] or not labels.size:
        raise InputError(f"{name} does not have a label for each of its {split} images. Download it again.")
    if labels.size > limits.TABLE_COLUMNS * len(images):
        raise InputError(
            f"{name} has more than {limits.TABLE_COLUMNS:,} labels an image, which is the limit."
        )
    return images, labels.reshape(len(images), -1)


def _label_columns(labels: np.ndarray, name: str) -> pd.DataFrame:
    """One class a row; or, for a multi-label set, 1 for any finding and a column for each finding."""
    if labels.shape[1] == 1:
        return pd.DataFrame({"label": labels[:, 0]})
    known = (c.classes for key, c in catalogue().items() if key in name.lower())
    findings = next((classes for classes in known if len(classes) == labels.shape[1]), None)
    names = [column_name(f) for f in findings or (f"finding {i}" for i in range(labels.shape[1]))]
    return pd.DataFrame({"label": labels.any(axis=1).astype(int), **dict(zip(names, labels.T, strict=True))})
