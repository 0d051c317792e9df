import hashlib
import os
import pickle
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from safetensors.torch import save_file

from shiftwatch.core import InputError
from shiftwatch.core.errors import TemporaryError
from shiftwatch.core.networks.encoder import LocalEncoder
from shiftwatch.core.networks.weight_files import copy_pretrained, weights_file
from tests.builders import folder_of, shiftwatch
from tests.core.networks.builders import BATCH


def test_offline_needs_local_weights_and_says_so(tmp_path):
    sets = folder_of(tmp_path / "a", 6), folder_of(tmp_path / "b", 6, seed=1)
    offline = {k: v for k, v in os.environ.items() if k not in ("SHIFTWATCH_WEIGHTS", "HF_HUB_CACHE")}
    offline |= {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
    assert "SHIFTWATCH_WEIGHTS" in shiftwatch("test", *sets, status=75, env=offline).stderr
    local = offline | {"SHIFTWATCH_WEIGHTS": str(weights_file("resnet18"))}
    assert 0 < shiftwatch("test", *sets, "--json", env=local)["pvalue"] <= 1


def test_foreign_weights_are_refused_and_pickles_never_run(tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    (tmp_path / "trap.pt").write_bytes(pickle.dumps(Trap(), protocol=2))
    save_file({"other": torch.zeros(1)}, tmp_path / "other.safetensors")
    for name, message in (("trap.pt", "never opened"), ("other.safetensors", "does not fit")):
        monkeypatch.setenv("SHIFTWATCH_WEIGHTS", str(tmp_path / name))
        with pytest.raises(InputError, match=message):
            LocalEncoder().encode(BATCH)
    assert not (tmp_path / "sprung").exists()


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """A hub cache of this test's own, and the place of the encoder's weights in it."""
    monkeypatch.delenv("SHIFTWATCH_WEIGHTS", raising=False)
    real = weights_file("resnet18")
    entry = tmp_path.joinpath("hub", *real.parts[-4:])
    entry.parent.mkdir(parents=True)
    shutil.copyfile(real, entry)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return entry


def test_changed_weights_are_refused_from_the_hub_cache_but_usable_when_named(hub_cache, monkeypatch):
    assert weights_file("resnet18") == hub_cache
    published = LocalEncoder().identity
    hub_cache.write_bytes(hub_cache.read_bytes()[:-4] + bytes(4))
    with pytest.raises(InputError, match=f"SHA-256 .* Delete {hub_cache}"):
        LocalEncoder()
    monkeypatch.setenv("SHIFTWATCH_WEIGHTS", str(hub_cache))
    assert (
        LocalEncoder().identity.weights_hash
        == hashlib.sha256(hub_cache.read_bytes()).hexdigest()
        != published.weights_hash
    )


def test_a_download_that_differs_is_refused_and_never_copied(hub_cache, tmp_path, monkeypatch):
    hub_cache.unlink()
    (tmp_path / "download").write_bytes(b"<html>Blocked</html>")
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda url, timeout: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, revision: tmp_path / "download")
    with pytest.raises(InputError, match="damaged or were replaced"):
        copy_pretrained(tmp_path / "copy")
    assert not list((tmp_path / "copy").iterdir())


def test_the_hub_is_asked_however_long_a_site_lets_it_take(tmp_path, monkeypatch):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setattr(
            "huggingface_hub.hf_hub_url", lambda *_, revision: f"http://127.0.0.1:{hub.server_port}/file"
        )
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_ETAG_TIMEOUT", 1_500_000_000)
        with pytest.raises(TemporaryError):
            copy_pretrained(tmp_path / "copy")
        hub.shutdown()
    assert asked == ["/file"]
