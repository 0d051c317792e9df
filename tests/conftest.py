"""The store is imported by the fixtures that use it, so that the GPU tests run without a database."""

import gc
import os
import shutil
from pathlib import Path

import msgspec
import pytest
from filelock import FileLock

from shiftwatch.core.cache import CACHE
from tests import encodings
from tests.fixtures import PLAN_FORMAT_2

DATA = Path(os.environ.get("SHIFTWATCH_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))

gc.set_threshold(50_000)  # As the command does, since each search for garbage goes through torch's objects.


def pytest_collection_modifyitems(items):
    """The longest first, or one core would finish them alone. And together, so that few wait for the example."""
    items.sort(key=lambda item: [name not in item.fixturenames for name in ("example_workspace", "browser")])


def require(present, reason):
    """Skip on a developer's machine; in CI nothing may be skipped for want of data or a browser."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    home = tmp_path / "workspace"
    monkeypatch.setenv("SHIFTWATCH_HOME", str(home))
    for name in (
        "TOKEN",
        "HOSTS",
        "ROOTS",
        "CLUSTER",
        "PACS_URL",
        "PACS_TOKEN",
        "PACS_USER",
        "PACS_PASSWORD",
        "URL",
        "NOTICES",
    ):
        monkeypatch.delenv(f"SHIFTWATCH_{name}", raising=False)
    return home


@pytest.fixture
def opened(workspace):
    from shiftwatch.core.store.workspace import Workspace

    return Workspace.open(workspace)


@pytest.fixture
def sets(opened):
    from shiftwatch.core.store.sets import Sets

    return Sets(opened)


@pytest.fixture
def models(opened):
    from shiftwatch.core.store.models import Models

    return Models(opened)


@pytest.fixture
def sealed(opened):
    """The folder of a workspace with sets, a model, plans, a batch and PDFs."""
    from shiftwatch.core.store.backup import restore
    from shiftwatch.core.store.verification import verify

    restore(opened, PLAN_FORMAT_2)
    assert verify(opened).problems == []
    return opened.home.path


@pytest.fixture(scope="session")
def data():
    require(DATA.is_dir(), f"The real images are not at {DATA}; set SHIFTWATCH_TEST_DATA.")
    return DATA


@pytest.fixture
def pacs(tmp_path, monkeypatch):
    """An empty Orthanc, which the environment names."""
    from tests.pacs import ORTHANC, PLUGIN, orthanc

    require(ORTHANC and PLUGIN.exists(), "Install Debian's orthanc and orthanc-dicomweb.")
    with orthanc(tmp_path / "orthanc") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def faulty(pacs, monkeypatch):
    """A proxy before it, which the environment names in its place."""
    from tests.pacs import proxy

    monkeypatch.setattr("shiftwatch.core.intake.pacs.client._PAUSES", (0.01,) * 3)
    with proxy(pacs) as running:
        monkeypatch.setenv("SHIFTWATCH_PACS_URL", running.url)
        yield running


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """The same for all of pytest-xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(autouse=True)
def shared_encodings(common_folder, monkeypatch):
    (folder := common_folder / "encodings").mkdir(exist_ok=True)
    monkeypatch.setenv(encodings.FOLDER, str(folder))
    encodings.reuse_encodings(monkeypatch.setattr)


@pytest.fixture
def warm(common_folder, workspace):
    """One feature cache for the tests on real images, so that each image is encoded once."""
    workspace.mkdir(exist_ok=True)
    (workspace / CACHE).symlink_to(common_folder / CACHE)


@pytest.fixture(scope="session")
def example_workspace(common_folder):
    """The example study with its features, to be copied."""
    from shiftwatch.core import fit_triage
    from shiftwatch.core.example.study import ExampleStudy, load_example
    from shiftwatch.core.networks.default_encoder import default_encoder
    from shiftwatch.core.networks.features import encode
    from shiftwatch.core.store.sets import Sets
    from shiftwatch.core.store.workspace import Workspace

    home = common_folder / "example"
    with FileLock(home.with_suffix(".lock")), pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHIFTWATCH_HOME", str(home))
        if not home.exists():
            study = load_example(opened := Workspace.open())
            encode(Sets(opened).open(study.field_year), default_encoder())
            fit_triage(Sets(opened).open(study.reference))
            home.with_suffix(".json").write_bytes(msgspec.json.encode(study))
    return home, msgspec.json.decode(home.with_suffix(".json").read_bytes(), type=ExampleStudy)


@pytest.fixture
def example(example_workspace, workspace):
    home, study = example_workspace
    shutil.copytree(home, workspace, dirs_exist_ok=True)
    return study


@pytest.fixture(scope="session")
def quality_shift(data, tmp_path_factory):
    """Folders of 200 DeepDRiD patients, and of the poor-quality images of the other 200."""
    import numpy as np
    import pandas as pd

    table = pd.read_csv(data / "deepdrid" / "labels.csv")
    chosen = table.patient.isin(np.random.default_rng(0).permutation(table.patient.unique())[:200])
    sides = {
        "validation": table[chosen],
        "field": table.loc[~chosen & (table.quality == "poor"), ["file", "patient"]],
    }
    top = tmp_path_factory.mktemp("deepdrid")
    for name, rows in sides.items():
        (top / name / "images").mkdir(parents=True)
        for file in rows.file:
            shutil.copyfile(data / "deepdrid" / file, top / name / file)
        rows.to_csv(top / name / "labels.csv", index=False)
    return top / "validation", top / "field"


def run_statistics_in_torch(monkeypatch):
    """As on a GPU, whose tensors NumPy cannot read by itself, but on whatever device there is."""
    monkeypatch.setattr("shiftwatch.core.networks.arrays.on_gpu", lambda: True)
    monkeypatch.setattr("torch.Tensor.__array__", lambda *_, **__: pytest.fail("NumPy was given a tensor."))


@pytest.fixture(params=["numpy", "torch"])
def either_library(request, monkeypatch):
    if request.param == "torch":
        run_statistics_in_torch(monkeypatch)
