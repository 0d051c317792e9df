"""Encoding on real worker processes: from Python, the command line and the dashboard."""

import os

import dask
import numpy as np
import pytest
from safetensors.torch import save_file

from shiftwatch.core import InputError, open_images, progress
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.networks import cluster as cluster_module
from shiftwatch.core.networks.cluster import ClusterEncoder
from shiftwatch.core.networks.default_encoder import default_encoder
from shiftwatch.core.networks.encoder import local_encoder
from shiftwatch.core.networks.features import encode
from shiftwatch.core.networks.weights import read_state, weights_file
from tests.builders import folder_of, free_port, shiftwatch
from tests.cluster import Cluster


class CutOffError(Exception):
    pass


@pytest.fixture
def images(tmp_path):
    return open_images(folder_of(tmp_path / "a", 288))


def locally(images, tmp_path, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHIFTWATCH_HOME", str(tmp_path / "single machine"))
        return encode(images, local_encoder(), **options)


def test_a_killed_worker_loses_nothing_and_a_cut_job_resumes(images, tmp_path, monkeypatch):
    with Cluster(tmp_path) as cluster:
        monkeypatch.setenv("SHIFTWATCH_CLUSTER", cluster.address)
        victim, _ = cluster.add_worker(), cluster.add_worker()
        encoder, totals = default_encoder(), []
        assert isinstance(encoder, ClusterEncoder)

        def cut_off(stage, done, total):
            if done >= 64:
                raise CutOffError

        with pytest.raises(CutOffError), progress.listening(cut_off):
            encode(images, encoder)
        with progress.listening(lambda stage, done, total: (victim.kill(), totals.append(total))):
            found = encode(images, encoder)
        assert set(totals) == {288 - 64} and len(cluster.client.nthreads()) == 1
        expected = locally(images, tmp_path)
        np.testing.assert_array_equal(found.stages, expected.stages)
        np.testing.assert_array_equal(found.properties, expected.properties)

        noisy = images.select(range(8)).with_corruption(Corruption("noise", (9,)))
        np.testing.assert_array_equal(
            encode(noisy, encoder, crop=True).stages, locally(noisy, tmp_path, crop=True).stages
        )

        state = read_state(weights_file("resnet18"))
        save_file(state | {"conv1.weight": 2 * state["conv1.weight"]}, tmp_path / "other.safetensors")
        stranger = cluster.add_worker(SHIFTWATCH_WEIGHTS=str(tmp_path / "other.safetensors"))
        with pytest.raises(InputError, match="differ in device, weights"):
            default_encoder()
        cluster.workers[1].kill()
        with pytest.raises(InputError, match="a worker of another kind has joined"):
            encode(noisy, encoder)
        stranger.kill()
        monkeypatch.setattr(cluster_module, "PATIENCE", 1)
        with pytest.raises(InputError, match="no worker left"):
            encode(noisy, encoder)


def test_the_command_line_and_the_dashboard_use_a_cluster_with_tls(server, visit, tmp_path):
    sets = [
        folder_of(tmp_path / name, 12, seed=level, level=level) for name, level in (("a", 60), ("b", 190))
    ]
    with Cluster(tmp_path, tls=True) as cluster:
        cluster.add_worker()
        # Without weights of its own, this machine cannot have done the work.
        settings = cluster.settings | {"SHIFTWATCH_WEIGHTS": str(tmp_path / "none")}
        assert shiftwatch("test", *sets, "--json", env=os.environ | settings)["shifted"]
        shiftwatch("add", folder_of(tmp_path / "c", 12, seed=2, level=220))
        reviewer = visit(server.start(**settings).url + "/shift_test")
        reviewer.press("Run")
        reviewer.sees("c against a")
        reviewer.sees("Shift detected")


@pytest.mark.parametrize(
    ("address", "message"),
    [("tcp://dask.invalid:8786", "unencrypted"), ("dask.invalid:8786", "unencrypted"), ("dask", "such as")],
)
def test_an_unsafe_or_incomplete_address_is_refused_unused(address, message, monkeypatch):
    monkeypatch.setenv("SHIFTWATCH_CLUSTER", address)
    with pytest.raises(InputError, match=message):
        cluster_module.cluster_address()


def test_a_cluster_that_is_down_is_named(monkeypatch):
    monkeypatch.setenv("SHIFTWATCH_CLUSTER", address := f"tcp://127.0.0.1:{free_port()}")
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.raises(InputError, match=address),
    ):
        default_encoder()
