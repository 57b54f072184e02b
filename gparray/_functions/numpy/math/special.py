"""The two special functions that NumPy has itself. Integers give float64."""

import math
from collections.abc import Sequence

from gparray._core.dtypes import FLOAT64
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.special import elementary
from gparray._functions.standard.elementwise import exp, sqrt, where
from gparray._functions.standard.reducing import floating_dtype, require_real
from gparray._runtime import Array

# At this magnitude both of i0's series reach double precision with the terms below.
_CROSSOVER = 20
_IN_QUARTER_SQUARE = [1 / math.factorial(k) ** 2 for k in range(35)]
_IN_RECIPROCAL = [math.comb(2 * k, k) ** 2 * math.factorial(k) / 32**k for k in range(25)]


def _series(coefficients: Sequence[float], x: Array) -> Array:
    total: Array = coefficients[-1] * x
    for coefficient in coefficients[-2:0:-1]:
        total = (total + coefficient) * x
    return total + coefficients[0]


def i0(x: ArrayLike) -> Array:
    """The modified Bessel function of the first kind and order 0.

    Unlike ``special.i0``, it fuses, has a gradient, and needs no SciPy on ``cpu``.
    """
    array = as_array(x)
    require_real("i0", array)
    size = abs(convert(array, FLOAT64))
    near = _series(_IN_QUARTER_SQUARE, size * size * 0.25)
    far = _series(_IN_RECIPROCAL, 1 / size) / sqrt(2 * math.pi * size) * exp(size)
    return convert(where(size < _CROSSOVER, near, far), floating_dtype(array.dtype))


def sinc(x: ArrayLike) -> Array:
    """``sin(pi * x) / (pi * x)``, and 1 at 0."""
    return elementary.sinc(x)
