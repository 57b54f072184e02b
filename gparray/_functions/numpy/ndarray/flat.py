"""``x.flat``: an array's elements in C order, to iterate over, read and write."""

import operator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gparray._core.dtypes import HostArray
from gparray._functions.arguments.conversion import ArrayLike, alias, convert
from gparray._functions.numpy.indexing.inserting import as_writable_vector
from gparray._functions.numpy.manipulation.editing import cycled
from gparray._functions.standard.manipulation import reshape
from gparray._runtime import Array, check_writable


class flatiter:
    """The result of ``x.flat``: an iterator that can be indexed like a vector of the elements.

    Reading gives a copy. A write reaches the array, and repeats its values as often as it must.

    >>> import gparray as xp
    >>> x = xp.zeros((2, 3), int)
    >>> x.T.flat[1:] = [7, 8]
    >>> x.tolist()
    [[0, 8, 8], [7, 7, 7]]
    """

    __slots__ = ("base", "index")

    def __init__(self, base: Array) -> None:
        self.base = base
        self.index = 0  # The position of the element that comes next.

    @property
    def coords(self) -> tuple[int, ...]:
        """The indices of the element that comes next."""
        return self._unravel(self.index)

    def _unravel(self, position: int) -> tuple[int, ...]:
        indices = []
        for extent in reversed(self.base.shape[1:]):
            position, index = divmod(position, extent or 1)
            indices.append(index)
        return (position, *reversed(indices))[: self.base.ndim]

    def _element(self, key: Any) -> tuple[int, ...]:
        position, size = operator.index(key), self.base.size
        if not -size <= position < size:
            raise IndexError(f"flat: index {position} is out of range for {size} elements")
        return self._unravel(position % size)

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> "flatiter":
        return self

    def __next__(self) -> Array:
        if self.index >= self.base.size:
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: Any) -> Array:
        key = _only_entry(key)
        if _is_integer(key):
            return self.base[self._element(key)]
        chosen = reshape(self.base, self.base.size)[key]
        return chosen.copy() if isinstance(key, slice) else chosen

    def __setitem__(self, key: Any, value: ArrayLike) -> None:
        x, key = alias(self.base), _only_entry(key)
        check_writable(x)
        value = value.copy() if isinstance(value, flatiter) else value
        if _is_integer(key):
            x[self._element(key)] = value
            return
        values = convert(value, x.dtype, x._backend)
        if not values.size:
            return
        with as_writable_vector(x) as vector:
            if values.size == 1:
                vector[key] = reshape(values, ())
            else:
                selection = vector[key]
                vector[key] = reshape(cycled(values, selection.size), selection.shape)

    def copy(self) -> Array:
        """All the elements as a new vector."""
        return self.base.flatten()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return self.base.ravel().__array__(dtype, copy)

    def __eq__(self, other: Any) -> Array:  # type: ignore[override]
        return self.copy() == _as_operand(other)

    def __ne__(self, other: Any) -> Array:  # type: ignore[override]
        return self.copy() != _as_operand(other)

    def __lt__(self, other: Any) -> Array:
        return self.copy() < _as_operand(other)

    def __le__(self, other: Any) -> Array:
        return self.copy() <= _as_operand(other)

    def __gt__(self, other: Any) -> Array:
        return self.copy() > _as_operand(other)

    def __ge__(self, other: Any) -> Array:
        return self.copy() >= _as_operand(other)


def _as_operand(other: Any) -> object:
    return other.copy() if isinstance(other, flatiter) else other


def _only_entry(key: Any) -> Any:
    """The key as an integer, a slice or an index array."""
    if isinstance(key, tuple) and len(key) <= 1:
        key = key[0] if key else ...
    if key is None or isinstance(key, (tuple, bool, np.bool_)):
        raise IndexError(f"flat takes one integer, slice or index array, not {key!r}")
    return slice(None) if key is ... else key


def _is_integer(key: Any) -> bool:
    return isinstance(key, (int, np.integer))
