"""Encoding on real worker processes."""

from dataclasses import replace

import dask
import numpy as np
import pytest
from safetensors.torch import save_file

from shiftwatch.core import InputError, open_images, progress
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.cases.preprocessing import Preprocessing
from shiftwatch.core.errors import TemporaryError
from shiftwatch.core.home import Home
from shiftwatch.core.networks import cluster as cluster_module
from shiftwatch.core.networks.cluster import ClusterEncoder
from shiftwatch.core.networks.default_encoder import default_encoder
from shiftwatch.core.networks.encoder import local_encoder
from shiftwatch.core.networks.features import encode
from shiftwatch.core.networks.weight_files import weights_file
from shiftwatch.core.networks.weights import read_state
from tests.builders import folder_of, free_port
from tests.cluster import Cluster


class CutOffError(Exception):
    pass


@pytest.fixture
def images(tmp_path):
    return open_images(folder_of(tmp_path / "a", 288))


def locally(images, tmp_path):
    return encode(replace(images, home=Home.at(tmp_path / "single machine")), local_encoder())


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
        cropped = noisy.prepared_as(Preprocessing(crop=True))
        np.testing.assert_array_equal(encode(cropped, encoder).stages, locally(cropped, tmp_path).stages)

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
        with pytest.raises(TemporaryError, match="no worker left"):
            encode(noisy, encoder)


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
        pytest.raises(TemporaryError, match=address),
    ):
        default_encoder()
