import os
import shutil
from pathlib import Path

import pytest

DATA = Path(os.environ.get("SHIFTWATCH_TEST_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))


def require(present, reason):
    """Skip on a developer's machine; in CI nothing may be skipped for want of data or a browser."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    home = tmp_path / "workspace"
    monkeypatch.setenv("SHIFTWATCH_HOME", str(home))
    for name in ("TOKEN", "HOSTS", "ROOTS", "CLUSTER"):
        monkeypatch.delenv(f"SHIFTWATCH_{name}", raising=False)
    return home


@pytest.fixture(scope="session")
def data():
    require(DATA.is_dir(), f"The real images are not at {DATA}; set SHIFTWATCH_TEST_DATA.")
    return DATA


@pytest.fixture(scope="session")
def session_workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("shared-workspace")


@pytest.fixture
def warm(session_workspace, monkeypatch):
    """One workspace for the tests on real images, so that each image is encoded once."""
    monkeypatch.setenv("SHIFTWATCH_HOME", str(session_workspace))


@pytest.fixture(scope="session")
def example_workspace(tmp_path_factory):
    """The example study with its features, to be copied."""
    from shiftwatch.core.networks.encoder import default_encoder
    from shiftwatch.core.networks.features import encode
    from shiftwatch.core.workflows.example import load_example
    from shiftwatch.core.workflows.sets import open_set

    home = tmp_path_factory.mktemp("example")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHIFTWATCH_HOME", str(home))
        study = load_example()
        for stored in (study.reference, study.field_year):
            encode(open_set(stored), default_encoder())
    return home, study


@pytest.fixture
def example(example_workspace, workspace):
    home, study = example_workspace
    shutil.copytree(home, workspace)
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
