"""The encoder on the workers of a Dask cluster. Files go there and features come back; the cache stays here."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from ..environment import is_loopback, setting
from ..errors import InputError, TemporaryError
from .backbones import QUICK, Backbone
from .batch import Batch
from .cluster_worker import encode_on_worker, worker_identity
from .encoder import Encoder

SETTING = "SHIFTWATCH_CLUSTER"
PATIENCE = 60
"""Seconds to wait for a cluster that has no worker."""
_IMAGES_A_TASK = 32
_MOST_TASKS_UNDER_WAY = 128


def cluster_address() -> str:
    """Empty for a single machine."""
    address = setting("CLUSTER").strip()
    if not address:
        return ""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        complete = parts.scheme in ("tcp", "tls") and parts.hostname and parts.port
    except ValueError:
        complete = False
    if not complete:
        raise InputError(f"{SETTING} is '{address}'. Give the scheduler's address, such as tls://dask:8786.")
    if parts.scheme != "tls" and not is_loopback(parts.hostname or ""):
        raise InputError(
            f"{SETTING} is '{address}', which would send patients' images over the network unencrypted. "
            "Start the cluster with TLS, and give its tls:// address."
        )
    return parts.geturl()


class ClusterEncoder(Encoder):
    def __init__(self, address: str, backbone: Backbone = QUICK) -> None:
        self.address, self.backbone = address, backbone
        with self._failures_explained():
            client = self._client = _connected(address)
            client.wait_for_workers(1, PATIENCE)
            threads = client.nthreads()
            if address.startswith("tls:") and not all(worker.startswith("tls:") for worker in threads):
                raise InputError(f"A worker of the cluster at {address} runs without TLS. Start it with TLS.")
            asked = [
                client.submit(
                    partial(worker_identity, backbone), workers=[w], allow_other_workers=True, pure=False
                )
                for w in threads
            ]
            kinds = set(map(self._result, asked))
        if len(kinds) > 1:
            raise InputError(
                f"The workers of the cluster at {address} differ in device, weights or library versions, which a "
                f"test would read as a shift: {' and '.join(sorted(map(str, kinds)))}. Keep only one kind."
            )
        self.identity, self.batch_size = kinds.pop(), _IMAGES_A_TASK
        # Two tasks for each thread, so that the next one has arrived when it is free.
        self.batches_at_once = min(2 * sum(threads.values()), _MOST_TASKS_UNDER_WAY)

    def encode(self, batch: Batch) -> np.ndarray:
        with self._failures_explained():
            # Dask would look inside a dataclass for tasks, and rebuild it.
            return self._result(
                self._client.submit(
                    partial(encode_on_worker, self.backbone, self.identity, batch), pure=False
                )
            )

    def _result(self, future: Any) -> Any:
        """Dask gives a lost worker's tasks to the others. With none left it would wait for ever."""
        while True:
            try:
                return future.result(PATIENCE)
            except TimeoutError:
                if not self._client.nthreads():
                    raise RuntimeError("it has no worker left") from None

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except (InputError, TemporaryError):
            raise
        except Exception as error:  # Dask passes on whatever a worker or the network raised.
            raise TemporaryError(
                f"The cluster at {self.address} could not encode the images: {error}. Check that it runs and "
                "that its workers have this version of Shiftwatch, then start again; finished images are kept."
            ) from error


def _connected(address: str) -> Any:
    """One connection serves the whole process, until the scheduler goes away."""
    if _client_at(address).status != "running":
        _client_at.cache_clear()
    return _client_at(address)


@cache
def _client_at(address: str) -> Any:
    try:
        from distributed import Client, Security
    except ImportError as error:
        raise InputError(
            f"{SETTING} names a cluster, but Dask is not installed. Install shiftwatch[cluster], or unset it."
        ) from error
    # Dask finds the certificates in its own configuration.
    return Client(
        address, security=Security(require_encryption=address.startswith("tls:")), set_as_default=False
    )
