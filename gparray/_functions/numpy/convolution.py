"""Direct convolution."""

from typing import Literal

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._functions.arguments.conversion import ArrayLike, to_arrays
from gparray._functions.numpy.padding import pad
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.reducing import Axes, cast, result
from gparray._ops import elementwise as ops
from gparray._ops.reductions import SUM
from gparray._ops.views import RESHAPE
from gparray._runtime import Array, Fused, Iota, apply


def convolve(a: ArrayLike, v: ArrayLike, mode: Literal["full", "same", "valid"] = "full") -> Array:
    """The convolution of two vectors, in time proportional to the product of their lengths."""
    _, given = to_arrays("convolve", [a, v])
    if any(x.ndim > 1 or not x.size for x in given):
        shapes = " and ".join(str(x.shape) for x in given)
        raise ValueError(f"convolve needs two vectors with elements, not shapes {shapes}")
    signal, taps = sorted((reshape(x, x.size) for x in given), key=lambda x: -x.size)
    count = taps.size
    margins = {"full": (count - 1,) * 2, "same": (count // 2, (count - 1) // 2), "valid": (0, 0)}
    if not isinstance(mode, str) or mode not in margins:
        raise ValueError(f"convolve: mode must be 'full', 'same' or 'valid', not {mode!r}")
    padded = pad(signal, margins[mode])
    windows = apply(RESHAPE, padded, (padded.size - count + 1, count), padded.strides * 2)
    dtype = promote(signal.dtype, taps.dtype)
    factors = (cast(x, dtypes.widened(dtype)) for x in (windows, taps[::-1]))
    # Leave the padding out of the sum: an infinite tap times its zeros would give NaN.
    index = Fused(ops.SUBTRACT, Iota((1, 1)), margins[mode][0])
    is_inside = Fused(ops.EQUAL, index, Fused(ops.CLIP, index, 0, signal.size - 1))
    products = Fused(ops.WHERE, is_inside, Fused(ops.MULTIPLY, *factors), False)
    return result(Axes("convolve", windows.shape, -1, False).reduce(SUM, products, 0), dtype)
