"""Functions that make arrays of indices."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.device import DeviceLike
from gparray._core.dtypes import BOOL, INT64, to_dtype
from gparray._core.shapes import MAX_BYTES, IntsLike, to_int, to_shape
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert, to_arrays
from gparray._functions.arguments.memory_order import in_order, to_order
from gparray._functions.standard import utility
from gparray._functions.standard.creation import empty, ones, tril, triu
from gparray._functions.standard.elementwise import clip
from gparray._functions.standard.joining import stack
from gparray._functions.standard.manipulation import broadcast_arrays, laid_along
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.searching import nonzero
from gparray._runtime import Array

# What becomes of an index that is out of range.
Mode: TypeAlias = Literal["raise", "wrap", "clip"]


def brought_in_range(caller: str, indices: Array, extent: int, mode: Mode) -> Array:
    """The indices as int64, wrapped or clipped as ``mode`` says. "raise" is left to the caller."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{caller}: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if indices.dtype not in dtypes.EXACT:
        raise TypeError(f"{caller}: indices must be integers, not {indices.dtype}")
    wide = convert(indices, INT64)
    if mode == "raise":
        return wide
    return wide % extent if mode == "wrap" else clip(wide, 0, extent - 1)


def _open_mesh(vectors: Sequence[Array]) -> tuple[Array, ...]:
    return tuple(laid_along(x, axis, len(vectors)) for axis, x in enumerate(vectors))


def indices(
    dimensions: Iterable[int],
    dtype: DTypeLike = int,
    sparse: bool = False,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """The index of each point of a grid along each axis, stacked along a new first axis.

    If ``sparse``, it gives a tuple of arrays that broadcast to the grid.
    """
    shape, wanted = to_shape("indices", tuple(dimensions)), to_dtype(dtype)
    mesh = _open_mesh([convert(arange(extent, device=device), wanted) for extent in shape])
    if sparse:
        return mesh
    return (
        in_order(stack(broadcast_arrays(*mesh)), "C") if mesh else empty(0, wanted, device=device)
    )


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Vectors of indices, or masks, reshaped so that together they index all their combinations."""
    vectors = []
    for given, x in zip(args, to_arrays("ix_", args)[1]):
        if x.ndim != 1:
            raise ValueError(f"ix_ needs vectors, not shape {x.shape}")
        if not x.size and not hasattr(given, "dtype"):
            x = convert(x, INT64)
        vectors.append(nonzero(x)[0] if x.dtype == BOOL else x)
    return _open_mesh(vectors)


def ravel_multi_index(
    multi_index: ArrayLike,
    dims: IntsLike,
    mode: Mode | Sequence[Mode] = "raise",
    order: Literal["C", "F"] = "C",
) -> Array:
    """Converts one array of coordinates for each axis of shape ``dims`` into flat indices.

    ``mode`` may differ between axes. "raise" makes this wait for the device.
    """
    caller = "ravel_multi_index"
    shape, (_, given) = to_shape(caller, dims), to_arrays(caller, list(multi_index))
    modes = [mode] * len(shape) if isinstance(mode, str) else list(mode)
    if not 0 < len(shape) == len(given) == len(modes):
        raise ValueError(f"{caller}: {len(given)} coordinates and {len(modes)} modes for {shape}")
    if math.prod(shape) > MAX_BYTES:
        raise ValueError(f"{caller}: the indices of shape {shape} overflow int64")
    flat: Any = 0
    is_outside: Any = False
    axes = list(zip(given, shape, modes))
    for x, extent, rule in axes if to_order(caller, order, "C", "CF") == "C" else axes[::-1]:
        place = brought_in_range(caller, x, extent, rule)
        if rule == "raise" or not extent:
            is_outside = is_outside | (place < 0) | (place >= extent)
        flat = flat * extent + place
    if is_outside is not False and utility.any(is_outside):
        raise ValueError(f"{caller}: a coordinate is out of range for shape {shape}")
    result: Array = flat
    return result


def diag_indices(n: int, ndim: int = 2, *, device: DeviceLike | None = None) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array with ``ndim`` axes of size ``n``."""
    return (arange(n, device=device),) * to_int("diag_indices", "ndim", ndim)


def check_cubic(caller: str, x: Array) -> None:
    if x.ndim < 2 or len(set(x.shape)) > 1:
        raise ValueError(f"{caller} needs two or more axes of one size, not shape {x.shape}")


def diag_indices_from(arr: ArrayLike) -> tuple[Array, ...]:
    """The indices of the main diagonal of an array whose axes all have one size."""
    x = as_array(arr)
    check_cubic("diag_indices_from", x)
    return diag_indices(len(x), x.ndim, device=x.device)


def mask_indices(
    n: int, mask_func: Callable[..., ArrayLike], k: Any = 0, *, device: DeviceLike | None = None
) -> tuple[Array, ...]:
    """The indices at which ``mask_func(ones((n, n)), k)`` is not zero."""
    return nonzero(mask_func(ones((n, n), INT64, device=device), k))


def _all_true(caller: str, n: int, m: int | None, device: DeviceLike | None) -> Array:
    shape = [max(to_int(caller, "a size", extent), 0) for extent in (n, n if m is None else m)]
    return ones(shape, BOOL, device=device)


def tril_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DeviceLike | None = None
) -> tuple[Array, ...]:
    """The row and column indices on and below diagonal ``k`` of an ``n`` by ``m`` matrix."""
    return nonzero(tril(_all_true("tril_indices", n, m, device), k))


def triu_indices(
    n: int, k: int = 0, m: int | None = None, *, device: DeviceLike | None = None
) -> tuple[Array, ...]:
    """The row and column indices on and above diagonal ``k`` of an ``n`` by ``m`` matrix."""
    return nonzero(triu(_all_true("triu_indices", n, m, device), k))


def _matrix(caller: str, arr: ArrayLike) -> Array:
    x = as_array(arr)
    if x.ndim != 2:
        raise ValueError(f"{caller} needs a matrix, not shape {x.shape}")
    return x


def tril_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """``tril_indices`` for a matrix's shape."""
    x = _matrix("tril_indices_from", arr)
    return tril_indices(x.shape[0], k, x.shape[1], device=x.device)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> tuple[Array, ...]:
    """``triu_indices`` for a matrix's shape."""
    x = _matrix("triu_indices_from", arr)
    return triu_indices(x.shape[0], k, x.shape[1], device=x.device)
