"""Direct convolution and correlation, in time proportional to the product of the lengths."""

from typing import Literal, TypeAlias

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._functions.arguments.conversion import ArrayLike, convert, to_arrays
from gparray._functions.standard.linear_algebra import matmul
from gparray._functions.standard.manipulation import in_c_order, reshape
from gparray._ops.elementwise import CONJ, COPY
from gparray._ops.library import CONVOLVE
from gparray._runtime import Array, apply

Mode: TypeAlias = Literal["full", "same", "valid", 0, 1, 2]
_MODES = ("valid", "same", "full")  # NumPy also takes these by number.


def convolve(a: ArrayLike, v: ArrayLike, mode: Mode = "full") -> Array:
    """The convolution of two vectors.

    It has a result wherever they overlap ("full"), as many as the longer one has elements ("same"),
    or only those where the shorter one lies wholly within the longer ("valid").
    """
    first, second = _vectors("convolve", a, v, least_ndim=0)
    signal, taps = (first, second) if first.size >= second.size else (second, first)
    return _convolve("convolve", signal, taps, mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: Mode = "valid") -> Array:
    """The sums of ``a[n + k] * conj(v[n])`` for each lag ``k``. Its modes are ``convolve``'s."""
    first, second = _vectors("correlate", a, v, least_ndim=1)
    second = apply(CONJ, second) if second.dtype in dtypes.COMPLEX else second
    if first.size >= second.size:
        return _convolve("correlate", first, second[::-1], mode)
    return apply(COPY, _convolve("correlate", second, first[::-1], mode)[::-1])


def _vectors(caller: str, a: ArrayLike, v: ArrayLike, least_ndim: int) -> list[Array]:
    _, given = to_arrays(caller, [a, v])
    if not all(least_ndim <= x.ndim <= 1 and x.size for x in given):
        shapes = " and ".join(str(x.shape) for x in given)
        raise ValueError(f"{caller} needs two vectors with elements, not shapes {shapes}")
    return [reshape(x, x.size) for x in given]


def _convolve(caller: str, signal: Array, taps: Array, mode: Mode) -> Array:
    name = _MODES[mode] if type(mode) is int and 0 <= mode < len(_MODES) else mode
    if not isinstance(name, str) or name not in _MODES:
        raise ValueError(f"{caller}: mode must be 'full', 'same' or 'valid', not {mode!r}")
    count = taps.size
    if name == "valid" and count == signal.size:
        return reshape(matmul(signal, taps[::-1]), 1)
    margins = {"full": (count - 1,) * 2, "same": (count // 2, (count - 1) // 2), "valid": (0, 0)}
    dtype = promote(signal.dtype, taps.dtype)
    # A sum of ones never wraps round to zero in floating point.
    working = dtypes.FLOAT32 if dtype == dtypes.BOOL else dtypes.widened(dtype)
    operands = (in_c_order(x, working) for x in (signal, taps))
    return convert(apply(CONVOLVE, *operands, margins[name], name)[0], dtype)
