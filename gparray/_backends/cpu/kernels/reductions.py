"""NumPy versions of the reducers in ``kernels/reducers.cuh``.

Each reduces the rows of contiguous matrices, since that is the layout in which NumPy sums pairwise.
"""

from collections.abc import Callable
from typing import Protocol, TypeAlias

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import DType, HostArray

State: TypeAlias = tuple[HostArray, ...]

# Sums start from these. NumPy would start from +0, and so lose the sign of a sum of negative zeros.
_NEGATIVE_ZEROS = {dtype: -np.zeros((), dtype) for dtype in dtypes.FLOATING}


class Reducer(Protocol):
    def fold(self, values: HostArray, dtype: DType, start: int) -> State:
        """Gives the state of a block whose first column is ``start``. ``dtype`` is the result's."""

    def merge(self, state: State) -> HostArray:
        """Gives the result from the blocks' states, which come as columns, in order."""

    def reduce(self, values: HostArray, dtype: DType) -> HostArray:
        """Gives the result for whole rows, with the same bits as ``fold`` and then ``merge``."""


class Repeated:
    """A reducer that merges its blocks' results by reducing them again."""

    def __init__(self, reduce: Callable[[HostArray, DType], HostArray]) -> None:
        self._reduce = reduce

    def reduce(self, values: HostArray, dtype: DType) -> HostArray:
        return self._reduce(values, dtype)

    def fold(self, values: HostArray, dtype: DType, start: int) -> State:
        return (self._reduce(values, dtype),)

    def merge(self, state: State) -> HostArray:
        return self._reduce(state[0], state[0].dtype)


def total(values: HostArray, dtype: DType) -> HostArray:
    zero = _NEGATIVE_ZEROS.get(dtype, 0)
    sums: HostArray = np.add.reduce(values.astype(dtype, copy=False), 1, dtype, initial=zero)
    return sums


def product(values: HostArray, dtype: DType) -> HostArray:
    return np.asarray(np.multiply.reduce(values, 1, dtype, initial=None))


def extreme(choose: np.ufunc, values: HostArray, dtype: DType) -> HostArray:
    best: HostArray = choose.reduce(values, 1)
    if dtype in dtypes.FLOATING and (is_zero := best == 0).any():
        # NumPy's choice between -0 and +0 depends on the processor.
        best[is_zero] = np.copysign(0, choose.reduce(np.copysign(1, values[is_zero]), 1))
    return best


class PlaceOfExtreme:
    """The reducer of ``argmax`` and ``argmin``. Its state is the best value and its index."""

    def __init__(self, find: Callable[..., HostArray]) -> None:
        self._find = find

    def reduce(self, values: HostArray, dtype: DType) -> HostArray:
        return self._find(values, 1)

    def fold(self, values: HostArray, dtype: DType, start: int) -> State:
        places = self._find(values, 1)
        return values[np.arange(len(values)), places], places + start

    def merge(self, state: State) -> HostArray:
        best, places = state
        return places[np.arange(len(best)), self._find(best, 1)]


def squared_magnitude(x: HostArray, out: HostArray | None = None) -> HostArray:
    squares: HostArray = np.multiply(x.real, x.real, out=out)
    if x.dtype in dtypes.COMPLEX:
        squares += x.imag * x.imag
    return squares


class Spread:
    """The sum of squared deviations from the mean.

    Values are halved, so that their differences cannot overflow, and measured from the first in
    each row, so that a large mean costs no digits.
    """

    def reduce(self, values: HostArray, dtype: DType) -> HostArray:
        return self.merge(tuple(field[:, None] for field in self.fold(values, dtype, 0)))

    def fold(self, values: HostArray, dtype: DType, start: int) -> State:
        offsets = np.multiply(values, 0.5, dtype=np.promote_types(values.dtype, dtype))
        origins = offsets[:, 0].copy()
        offsets -= origins[:, None]
        count = values.shape[1]
        means = (offsets * (1 / count)).sum(1)
        offsets -= means[:, None]
        return origins, means, squared_magnitude(offsets).sum(1), np.full(len(values), count)

    def merge(self, state: State) -> HostArray:
        origins, means, squares, counts = state
        means = (origins - origins[:, :1]) + means
        means -= (means * (counts / counts[0].sum())).sum(1, keepdims=True)
        return np.asarray(4 * (squares + counts * squared_magnitude(means)).sum(1))
