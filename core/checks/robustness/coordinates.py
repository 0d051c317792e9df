"""Pixels have far more columns than a class has images. Neighbours are found sooner in as many columns as rows."""

import numpy as np

from ...networks.arrays import array, as_floats, cholesky, library_of, placed


class Coordinates:
    """For some fixed sets of rows, and one more at a time. Every distance keeps its rank."""

    def __init__(self, *fixed: np.ndarray) -> None:
        self._fixed, self._rows = fixed, None
        if 3 * sum(map(len, fixed)) <= fixed[0].shape[1]:
            rows = as_floats(placed(np.concatenate(fixed)))
            self._origin = rows.mean(0)
            self._rows = rows - self._origin
            self._products = self._rows @ self._rows.T

    def beside(self, other: np.ndarray) -> list[np.ndarray]:
        """Of each fixed set, and then of `other`."""
        if self._rows is None:
            return [*self._fixed, other]
        rows, concat = as_floats(placed(other)) - self._origin, library_of(self._rows).concat
        across = rows @ self._rows.T
        products = concat(
            [concat([self._products, across.T], axis=1), concat([across, rows @ rows.T], axis=1)]
        )
        # The floor, which keeps the factor from failing on copies, adds the same to every squared distance.
        factor = array(cholesky(products, 1e-3 * float(products.diagonal().max()) + 1))
        return np.split(np.ascontiguousarray(factor), np.cumsum([len(each) for each in self._fixed]))
