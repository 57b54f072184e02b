"""The two special functions that NumPy has itself. Integers give float64."""

from gparray._functions.arguments.conversion import ArrayLike, alias, as_array, convert
from gparray._functions.special import bessel, elementary
from gparray._functions.standard.reducing import floating_dtype, require_real
from gparray._runtime import Array


def i0(x: ArrayLike) -> Array:
    """The modified Bessel function of the first kind and order 0. On ``cpu`` it needs SciPy."""
    array = as_array(x)
    require_real("i0", array)
    return alias(bessel.i0(convert(array, floating_dtype(array.dtype))))


def sinc(x: ArrayLike) -> Array:
    """``sin(pi * x) / (pi * x)``, and 1 at 0."""
    return elementary.sinc(x)
