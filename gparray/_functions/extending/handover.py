"""Calls a function on CuPy's views of our arrays, or NumPy's, and adopts the arrays it returns."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import wraps
from typing import Any

import numpy as np

from gparray._backends.base import Backend
from gparray._backends.registry import HOST, get_backend
from gparray._core.dtypes import UINT8
from gparray._core.strides import Layout, byte_span, may_overlap_itself
from gparray._functions.arguments.conversion import convert, on_one_device
from gparray._ops.elementwise import COPY
from gparray._runtime import (
    Array,
    adopt,
    apply,
    check_exit,
    is_shared,
    lend,
    materialize,
    new_dense,
    storage_bytes,
    view_at,
)


def via_cupy(
    function: Callable[..., Any], cpu: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    """Wraps a function of CuPy arrays as a function of gparray arrays.

    Arrays, also inside tuples, lists and dicts, are handed over without a copy, so the function's
    writes reach them. The arrays that it returns become gparray arrays without a copy. Both fuse
    as usual afterwards, unless the function has kept a reference to them.

    Args:
        function: Takes CuPy arrays, and any other arguments as they were given.
        cpu: The same function for NumPy arrays, which serves the cpu device.

    >>> import numpy
    >>> import gparray as xp
    >>> running_total = xp.via_cupy(lambda x: x.cumsum(), cpu=numpy.cumsum)
    >>> running_total(xp.asarray([1, 2, 3])).tolist()
    [1, 3, 6]
    """
    if not callable(function):
        raise TypeError(f"via_cupy takes a function, not {type(function).__name__}")
    check_cpu_function("via_cupy", cpu)
    name = getattr(function, "__name__", type(function).__name__)

    @wraps(function, updated=())
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        arrays: list[Array] = []
        _replace(Array, arrays.append, (arguments, keywords))
        backend, _ = on_one_device(name, arrays)
        refuse_traced(name, arrays)
        chosen = require_cpu_function(name, cpu) if backend is HOST else function
        # CuPy has no read-only arrays, so nothing else would stop a write.
        private = {id(x): apply(COPY, x) for x in arrays if x._read_only}
        arguments, keywords = _replace(
            Array, lambda x: private.get(id(x), x), (arguments, keywords)
        )
        return call_natively(backend, chosen, arguments, keywords)

    return wrapper


def check_cpu_function(caller: str, cpu: object) -> None:
    if cpu is not None and not callable(cpu):
        raise TypeError(f"{caller}: cpu must be a function or None, not {type(cpu).__name__}")


def require_cpu_function(name: str, cpu: Callable[..., Any] | None) -> Callable[..., Any]:
    if cpu is None:
        raise NotImplementedError(
            f"{name} runs only on a GPU, but this call is on the cpu device; define it with "
            "cpu=, a function of NumPy arrays, or move its arrays with x.to_device('cuda')"
        )
    return cpu


def refuse_traced(name: str, arrays: Iterable[Array]) -> None:
    try:
        for x in arrays:
            check_exit(x, name)
    except TypeError:
        raise NotImplementedError(
            f"{name} has no derivative; give it one with custom_vjp, or pass its arguments "
            "through stop_gradient"
        ) from None


def call_natively(
    backend: Backend,
    function: Callable[..., Any],
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
) -> Any:
    """Calls the function with the device's own arrays in place of ours, and converts back."""
    exchange = _Exchange(backend)
    # This has a frame of its own, so that only the function can still refer to its results.
    described = exchange.call(function, arguments, keywords)
    return _replace(_Result, _Result.adopt, described)


def _replace(kind: type, replacement: Callable[[Any], Any], tree: Any) -> Any:
    """Replaces the leaves of a kind in nested containers. One with no such leaf stays itself."""
    if isinstance(tree, dict):
        values = list(tree.values())
        if (replaced := _replace(kind, replacement, values)) is values:
            return tree
        mapped = copy(tree)
        mapped.update(dict(zip(tree, replaced)))
        return mapped
    if isinstance(tree, (tuple, list)):
        branches = [_replace(kind, replacement, branch) for branch in tree]
        if all(new is old for new, old in zip(branches, tree)):
            return tree
        return getattr(type(tree), "_make", type(tree))(branches)
    return replacement(tree) if isinstance(tree, kind) else tree


@dataclass(eq=False)
class _Allocation:
    """Memory that the function allocated, or found. All the results in it share one storage."""

    backend: Backend
    owner: object
    is_exclusive: bool  # Whether every array over the memory refers to the owner.
    bounds: list[int] = field(default_factory=list)
    whole: Array | None = None

    def view(self, layout: Layout, read_only: str | None) -> Array:
        """The layout's offset is an address."""
        start, end = min(self.bounds), max(self.bounds)
        if self.whole is None:
            unused = _Allocation(self.backend, object(), True)
            is_kept = sys.getrefcount(self.owner) > sys.getrefcount(unused.owner)
            self.whole = adopt(
                self.backend,
                Layout((end - start,), (1,), start, UINT8),
                self.owner,
                is_read_only=False,
                is_shared=is_kept or not self.is_exclusive,
            )
        return view_at(self.whole, layout._replace(offset=layout.offset - start), read_only)


@dataclass(eq=False)
class _Result:
    """Stands for a returned array until the function's own objects have been dropped."""

    allocation: _Allocation
    layout: Layout
    read_only: str | None

    def adopt(self) -> Array:
        x = self.allocation.view(self.layout, self.read_only)
        x._is_scalar = not (x.ndim or is_shared(x))
        return x


class _Exchange:
    """The arrays that go to one call of a function, and those that come back."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._lent: dict[int, tuple[Array, Any]] = {}  # By the identity of our array.
        self._allocations: dict[int, _Allocation] = {}  # By the identity of the owner.

    def call(
        self, function: Callable[..., Any], arguments: Sequence[Any], keywords: Mapping[str, Any]
    ) -> Any:
        try:
            arguments, keywords = _replace(Array, self._lend, (arguments, keywords))
            self._backend.flush()
            with self._backend.made_current():
                return _replace(object, self._describe, function(*arguments, **keywords))
        finally:
            # A traceback holds this frame, and must not keep the arrays shared.
            arguments, keywords = (), {}
            self._lent.clear()

    def _lend(self, x: Array) -> Any:
        if id(x) not in self._lent:
            lease = lend(x)
            buffer = self._backend.adopt(materialize(x), storage_bytes(x), lease)
            self._lent[id(x)] = x, self._backend.to_native(buffer, x._layout)
        return self._lent[id(x)][1]

    def _describe(self, returned: Any) -> Any:
        if self._backend is HOST and isinstance(returned, (np.number, np.bool_)):
            return convert(returned, None, HOST)  # CuPy's function gives a 0-d array.
        for x, given in self._lent.values():
            if given is returned:
                return x
        native = self._backend.describe_native(returned)
        if native is None:
            return returned
        backend, layout = get_backend(native.device), native.layout
        shape, strides, address, dtype = layout
        if 0 in shape:
            return new_dense(backend, shape, dtype)
        low, high = (address + end for end in byte_span(shape, strides, dtype.itemsize))
        read_only = None
        if native.is_read_only or may_overlap_itself(shape, strides, dtype.itemsize):
            read_only = "the function returned it read-only, or with elements that overlap"
        for x, _ in self._lent.values():
            start = materialize(x)
            if start <= low and high <= start + storage_bytes(x):
                return view_at(x, layout._replace(offset=address - start), read_only)
        allocation = self._allocations.setdefault(
            id(native.owner), _Allocation(backend, native.owner, native.is_exclusive)
        )
        allocation.bounds += low, high
        return _Result(allocation, layout, read_only)
