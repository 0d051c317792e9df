"""Statistics are written once, in what NumPy and torch have in common, and run in torch only on a GPU.

This has the few steps that the two spell differently.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from .hardware import on_gpu

type Array = Any
"""NumPy's, or a tensor."""

_limiting = threading.Lock()


def library_of(values: Array) -> Any:
    return np if isinstance(values, np.ndarray | np.generic) else sys.modules["torch"]


def array(values: Array) -> np.ndarray:
    return values if library_of(values) is np else values.detach().cpu().numpy()


def placed(values: Array) -> Array:
    """Where statistics run. Floats become float32. It may share memory with `values`."""
    if not on_gpu():
        return _single(array(values))
    from .device import tensor

    return tensor(values) if library_of(values) is np else values


def beside(other: Array, values: np.ndarray) -> Array:
    """Like `placed`, but in the library and on the device of `other`."""
    return (
        _single(values)
        if library_of(other) is np
        else library_of(other).tensor(_single(values), device=other.device)
    )


def _single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32, copy=False) if values.dtype.kind == "f" else values


def as_floats(values: Array, bits: int = 32) -> Array:
    kind = getattr(library := library_of(values), f"float{bits}")
    return values.astype(kind, copy=False) if library is np else values.to(kind)


def zeros(other: Array, *shape: int) -> Array:
    return library_of(other).zeros(shape, dtype=other.dtype, device=other.device)


def diagonal(matrix: Array) -> tuple[Array, Array]:
    """An index that can be written to."""
    places = library_of(matrix).arange(len(matrix), device=matrix.device)
    return places, places


def weighted_sums(values: Array, rows: np.ndarray, starts: np.ndarray, weights: np.ndarray) -> Array:
    """A row for each stretch of `rows` from one of `starts` to the next. On a GPU too, it sums in a fixed order."""
    if library_of(values) is np:
        from scipy.sparse import csr_array

        shape = len(starts), len(values)
        return csr_array((weights.astype(values.dtype), rows, np.append(starts, len(rows))), shape) @ values
    rows, starts, weights = (beside(values, each) for each in (rows, starts, weights))
    bags = library_of(values).nn.functional.embedding_bag
    return bags(rows, values.contiguous(), starts, mode="sum", per_sample_weights=weights.to(values.dtype))


def smallest(values: Array, count: int) -> tuple[Array, Array]:
    """Of each row, in order, and their columns."""
    if library_of(values) is not np:
        return tuple(values.topk(count, largest=False))
    columns = _candidates(values, count)
    own = np.take_along_axis(values, columns, 1)
    order = own.argsort(axis=1, kind="stable")[:, :count]
    return np.take_along_axis(own, order, 1), np.take_along_axis(columns, order, 1)


def _candidates(values: np.ndarray, count: int) -> np.ndarray:
    """Columns among which the smallest are. Minima cost far less than selection, so columns compete in groups first."""
    size = max(int((values.shape[1] / count) ** 0.5 / 2), 1)
    groups = values.shape[1] // size
    least = values[:, : size * groups].reshape(len(values), size, groups).min(1)
    members = np.argpartition(least, count - 1, axis=1)[:, :count, None] + groups * np.arange(size)
    rest = np.arange(size * groups, values.shape[1])
    return np.hstack([members.reshape(len(values), -1), np.tile(rest, (len(values), 1))])


def cholesky(matrix: Array, floor: float) -> Array:
    """The lower factor, with `floor` added to the diagonal. It overwrites the matrix."""
    matrix[diagonal(matrix)] += floor
    if library_of(matrix) is not np:
        return library_of(matrix).linalg.cholesky(matrix)
    with _scipy() as linalg:
        return linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def solved(factor: Array, columns: Array, *, half: bool = False) -> Array:
    """The columns over the factor's matrix or, with `half`, over the factor alone."""
    if (library := library_of(factor)) is not np:
        return (
            library.linalg.solve_triangular(factor, columns, upper=False)
            if half
            else library.cholesky_solve(columns, factor)
        )
    with _scipy() as linalg:
        if half:
            return linalg.solve_triangular(factor, columns, lower=True, check_finite=False)
        return linalg.cho_solve((factor, True), columns, check_finite=False)


@contextmanager
def _scipy() -> Iterator[Any]:
    """On one thread. SciPy and NumPy each have threads that spin when idle, and in turns they halve the speed."""
    from scipy import linalg

    with _limiting, _thread_pools().limit(limits=1, user_api="blas"):
        yield linalg


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
