"""Small synthetic inputs. Imports no database, so that the GPU tests run where there is none."""

import io
import json
import socket
import subprocess
import sys
import time
import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pydicom
from PIL import Image

from shiftwatch.core.home import Home
from shiftwatch.core.intake.assembly import assemble
from shiftwatch.core.intake.inventory import Scan
from shiftwatch.core.intake.source import Reading, Source
from shiftwatch.core.stats.sample import Sample
from tests import forked

COMMAND = str(Path(sys.executable).with_name("shiftwatch"))
HOSTILE = "![x](http://example.invalid/a.png) <b>眼底</b> :red[a] \"'"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def noise(seed, level=128, size=32):
    values = np.random.default_rng(seed).normal(level, 20, (size, size, 3))
    return values.clip(0, 255).astype(np.uint8)


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def folder_of(folder, patients, *, level=128, each=1, seed=0, **columns):
    """Noise images with a table. Each further column is a value, or a value an image."""
    rows = []
    for number in range(patients * each):
        patient = f"secret{seed}x{number // each:03}"
        save(folder / f"{patient}_{number % each}.png", noise([seed, number], level))
        rows.append({"file": f"{patient}_{number % each}.png", "patient": patient})
    pd.DataFrame(rows).assign(**columns).to_csv(folder / "table.csv", index=False)
    return folder


def dicom(path, pixels, photometric="MONOCHROME2", bits=None, **tags):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(pixels, photometric, bits or 8 * pixels.itemsize)
    for keyword, value in tags.items():
        setattr(dataset, keyword, value)
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return dataset


def clustered(rng, patients, each=1, *, move=0.0, name="p", width=12, scores=0):
    """Features in which one patient's images are alike, an attribute that they reveal, and model outputs."""
    patient = np.repeat(np.arange(patients), each)
    features = rng.normal(size=(patients, width))[patient] + 0.6 * rng.normal(size=(len(patient), width))
    features[:, 0] += move
    outputs = pd.DataFrame({f"score_{k}": 1 / (1 + np.exp(-features[:, k])) for k in range(scores)})
    return Sample(
        np.array([f"{name}{number}" for number in patient], dtype=object),
        np.array(rng.bytes(8 * len(patient)).hex(" ", 8).split(), dtype=object),
        features.astype(np.float32),
        pd.DataFrame({"brightness": features[:, 1]}),
        pd.DataFrame(
            {"quality": np.where(features[:, 0] + rng.normal(size=len(patient)) > 0, "poor", "good")}
        ),
        outputs,
    )


def shiftwatch(*arguments, status=0, cwd=None, **options):
    """Options of `subprocess.run`, such as an environment, take a new interpreter. Otherwise a fork will do."""
    words = list(map(str, arguments))
    done = (
        subprocess.run([COMMAND, *words], capture_output=True, text=True, cwd=cwd, **options)
        if options
        else forked.run(words, cwd=cwd)
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return json.loads(done.stdout) if "--json" in arguments and done.stdout else done


def pdf_text(pdf):
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(pdf) if isinstance(pdf, bytes) else pdf)
    return " ".join(" ".join(page.extract_text() for page in reader.pages).split())


def everything_in(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def table_set(**columns):
    """A set with this table, read as a user's is, and no pixels. Each row is a patient unless they are given."""
    cells = pd.DataFrame(columns).astype(str)
    files = pd.Series([f"{number}.png" for number in range(len(cells))], dtype="str")
    cells = pd.DataFrame({"file": files, "patient": files}).assign(**cells).apply(lambda c: c.str.strip())
    records = pd.DataFrame({"file": files, "picture": files + uuid.uuid4().hex, "digest": files})
    scan = Scan(records, pd.DataFrame(index=records.index), [], 0)
    return assemble(
        Source("table", Home.at(), Path(), scan, cells.set_axis(cells.index + 2), "table.csv"), Reading()
    )


def until(condition, seconds=120):
    """For a state that another thread or process brings about, and that raises no event."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
