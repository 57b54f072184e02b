"""Copies of arrays."""

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.device import DeviceLike
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import ArrayLike, alias, as_array, convert
from gparray._functions.arguments.memory_order import Order, in_order, resolve_order, to_order
from gparray._functions.standard.creation import asarray
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import isinf, isnan, where
from gparray._functions.standard.manipulation import reshape
from gparray._runtime import Array, check_writable


def array(
    object: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DeviceLike | None = None,
) -> Array:
    """Makes an array as ``asarray`` does, but copies by default.

    Leading axes of size 1 are added until it has ``ndmin`` axes.
    """
    x = asarray(object, dtype=dtype, device=device, copy=copy)
    if (missing := to_int("array", "ndmin", ndmin) - x.ndim) > 0:
        x = reshape(x, (1,) * missing + x.shape)
    if order == "K":
        return x
    letter = to_order("array", order)
    if letter == "A":  # It decides only the order of a copy.
        letter = resolve_order("A", object if isinstance(object, Array) else x) if copy else "K"
    return in_order(x, letter, copy=False if copy is False else None)


def copy(a: ArrayLike, order: Order = "K", subok: bool = False) -> Array:
    """A copy of the array. It keeps the memory order of ``a``, unless ``order`` says otherwise."""
    return in_order(alias(x) if (x := as_array(a))._is_scalar else x, order, copy=True)


def nan_to_num(
    x: ArrayLike,
    copy: bool = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """Replaces NaN and the infinities, by default with 0 and the extreme finite numbers."""
    source = as_array(x)
    if not copy:
        if not isinstance(x, Array):
            raise TypeError(f"nan_to_num: copy=False needs a gparray array, not {type(x).__name__}")
        check_writable(source)
    result = convert(source, copy=bool(copy))
    if source.dtype not in dtypes.FLOATING:
        return result if result.ndim else result[()]
    info = finfo(source.dtype)
    given = nan, info.max if posinf is None else posinf, info.min if neginf is None else neginf
    for_nan, above, below = (convert(each, info.dtype, source._backend) for each in given)
    for part in (result.real, result.imag) if source.dtype in dtypes.COMPLEX else (result,):
        finite = where(isinf(part), where(part > 0, above, below), part)
        part[...] = where(isnan(part), for_nan, finite)
    return result if result.ndim else result[()]
