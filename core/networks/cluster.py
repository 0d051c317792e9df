"""The encoder on the workers of a Dask cluster. Files go there and features come back; the cache stays here."""

import operator
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from functools import cache
from pkgutil import resolve_name
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from ..access import is_loopback
from ..errors import InputError
from .batch import Batch
from .encoder import Encoder, Identity

SETTING = "SHIFTWATCH_CLUSTER"
PATIENCE = 60
"""Seconds to wait for a cluster that has no worker."""
_IMAGES_A_TASK = 32
_MOST_TASKS_UNDER_WAY = 128


def cluster_address() -> str:
    """Empty for a single machine."""
    address = os.environ.get(SETTING, "").strip()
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
    stays_the_same = False  # Workers come and go.

    def __init__(self, address: str) -> None:
        self.address = address
        with self._failures_explained():
            client = self._client = _connected(address)
            client.wait_for_workers(1, PATIENCE)
            threads = client.nthreads()
            if address.startswith("tls:") and not all(worker.startswith("tls:") for worker in threads):
                raise InputError(f"A worker of the cluster at {address} runs without TLS. Start it with TLS.")
            asked = [self._submit("identity", workers=[w], allow_other_workers=True) for w in threads]
            kinds = {Identity(*self._result(future)) for future in asked}
        if len(kinds) > 1:
            raise InputError(
                f"The workers of the cluster at {address} differ in device, weights or library versions, which a "
                f"test would read as a shift: {' and '.join(sorted(map(str, kinds)))}. Keep only one kind."
            )
        self.identity, self.batch_size = kinds.pop(), _IMAGES_A_TASK
        # Two tasks for each thread, so that the next one has arrived when it is free.
        self.batches_at_once = min(2 * sum(threads.values()), _MOST_TASKS_UNDER_WAY)

    def encode(self, batch: Batch) -> np.ndarray:
        originals = [tuple(original) for original in batch.originals]
        corruption = batch.corruption and astuple(batch.corruption)
        with self._failures_explained():
            return self._result(
                self._submit("encode", tuple(self.identity), originals, corruption, batch.crop)
            )

    def _submit(self, function: str, *arguments: Any, **placement: Any) -> Any:
        """By name and with plain values, since this module has another name inside the dashboard."""
        found = self._client.submit(resolve_name, f"shiftwatch.core.networks.cluster_worker:{function}")
        return self._client.submit(operator.call, found, *arguments, pure=False, **placement)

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
        except InputError:
            raise
        except Exception as error:  # Dask passes on whatever a worker or the network raised.
            raise InputError(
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
