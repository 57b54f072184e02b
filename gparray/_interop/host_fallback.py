"""Runs a NumPy function that gparray lacks on read-only host copies of its arrays.

If NumPy returns a view of a copy, the caller gets the same view of the original array.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from gparray._backends.registry import HOST
from gparray._core.dtypes import HostArray
from gparray._functions.arguments import host_copies
from gparray._interop import host_views
from gparray._runtime import Array

_SEQUENCES = (list, tuple, deque)


def refusal_to_write(name: str) -> ValueError:
    return ValueError(
        f"NumPy's {name} would write into a read-only host copy, and the array would not change; "
        "assign with x[...] = values, or work on gparray.to_numpy(x)"
    )


class _Call:
    """The host arrays of one call. It is in no reference cycle, so they are freed on return."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.copies: dict[int, tuple[Array, HostArray]] = {}

    def with_copies(self, obj: Any) -> Any:
        """The argument with each Array in it replaced by a read-only host copy."""
        if isinstance(obj, _SEQUENCES) and not all(map(np.isscalar, obj)):
            return (tuple if isinstance(obj, tuple) else list)(map(self.with_copies, obj))
        if not isinstance(obj, Array):
            return obj
        if id(obj) not in self.copies:
            self.copies[id(obj)] = obj, host_copies.snapshot(obj, f"NumPy's {self.name}")
        copy = self.copies[id(obj)][1]
        return copy[()] if obj._is_scalar else copy

    def run(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        options = {key: self.with_copies(value) for key, value in keywords.items()}
        try:
            return function(*self.with_copies(arguments), **options)
        except ValueError as error:
            if "read-only" in str(error) or "writeable" in str(error).lower():
                raise refusal_to_write(self.name) from error
            raise

    def restride_viewed_copies(self, result: Any) -> bool:
        """Gives the array's own strides to each copy that ``result`` views, if it lacks them."""
        parts = [each for each in _parts(result) if isinstance(each, np.ndarray)]
        changed = {
            key: (x, host_views.stand_in(x, copy))
            for key, (x, copy) in self.copies.items()
            if x.size
            and any(n > 1 and a != b for n, a, b in zip(x.shape, x.strides, copy.strides))
            and any(host_views.is_view_of(part, copy) for part in parts)
        }
        self.copies |= changed
        return bool(changed)

    def with_views(self, result: Any) -> Any:
        """The result with each view of a host array replaced by that view of its Array."""
        if isinstance(result, np.ndarray):
            for x, host in self.copies.values():
                if host_views.is_view_of(result, host):
                    return host_views.same_view(self.name, x, host, result)
        elif isinstance(result, (list, tuple)):
            parts = map(self.with_views, result)
            return getattr(result, "_make", type(result))(parts)
        return result


def _parts(result: Any) -> list[Any]:
    if isinstance(result, (list, tuple)):
        return [part for each in result for part in _parts(each)]
    return [result]


def run(
    name: str, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Calls a NumPy function with host arrays in place of Arrays."""
    call = _Call(name)
    call.with_copies([arguments, *keywords.values()])
    if not call.copies:
        return NotImplemented  # NumPy found the array where we cannot replace it.
    for device in {x.device for x, _ in call.copies.values()} - {HOST.device}:
        host_copies.warn_of_copy(
            f"NumPy's {name} has no counterpart for these arguments, so it ran on a copy from "
            f"{device}; use gparray.to_numpy(x) where that is intended"
        )
    result = call.run(function, arguments, keywords)
    # Copies are dense, since a column with its own strides would span its whole matrix. If the
    # result is a view of one, run again on a copy with the array's strides, to map the view back.
    while call.restride_viewed_copies(result):
        result = call.run(function, arguments, keywords)
    return call.with_views(result)
