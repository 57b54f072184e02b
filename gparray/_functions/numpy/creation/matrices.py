"""Building matrices."""

from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._core.dtypes import INT64
from gparray._core.promotion import promote
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.numpy.arranging import diag
from gparray._functions.standard.creation import eye, ones, tril
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.ranges import arange
from gparray._ops.elementwise import POW
from gparray._runtime import Array, apply


def identity(n: int, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None) -> Array:
    """The ``n`` by ``n`` identity matrix."""
    return eye(n, dtype=dtype, device=device)


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = float,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An ``N`` by ``M`` matrix with ones on and below diagonal ``k``, and zeros above it."""
    shape = [max(to_int("tri", "a size", extent), 0) for extent in (N, N if M is None else M)]
    return tril(ones(shape, dtype, device=device), k)


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A matrix with the flattened input on diagonal ``k``."""
    x = as_array(v)
    return diag(reshape(x, x.size), k)


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The Vandermonde matrix, whose ``N`` columns are a vector's powers, by default falling."""
    points = as_array(x)
    if points.ndim != 1:
        raise ValueError(f"vander needs a vector, not shape {points.shape}")
    count = points.size if N is None else to_int("vander", "N", N)
    if count < 0:
        raise ValueError(f"vander: N must not be negative, but is {count}")
    bounds = (0, count, 1) if increasing else (count - 1, -1, -1)
    bases = convert(points, promote(points.dtype, INT64))[:, None]
    return ordered_like(apply(POW, bases, arange(*bounds, device=points.device)))
