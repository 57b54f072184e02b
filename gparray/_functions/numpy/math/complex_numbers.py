"""The argument of a complex number, and dropping imaginary parts that are only rounding errors."""

from gparray._core.dtypes import COMPLEX
from gparray._functions.arguments.conversion import ArrayLike, as_array, unscalar
from gparray._functions.numpy.math.elementwise import promoted, rad2deg, rounded
from gparray._functions.standard import utility
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import atan2
from gparray._ops.numpy_math import TO_REAL_FLOAT
from gparray._runtime import Array


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle from the positive real axis, from -pi to pi, or in degrees if ``deg``."""
    x = as_array(z)
    dtype, parts = promoted("angle", TO_REAL_FLOAT, x.imag if x.dtype in COMPLEX else 0, x.real)
    radians = atan2(*parts)
    return rounded(rad2deg(radians) if deg else radians, dtype)


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """A view of the real parts if every imaginary part is below ``tol``, or else ``a`` itself.

    A ``tol`` above 1 counts machine epsilons. For complex input this waits for the device.
    """
    x = unscalar(as_array(a))
    if x.dtype not in COMPLEX:
        return x
    limit = finfo(x.dtype).eps * tol if tol > 1 else tol
    return x.real if utility.all(abs(x.imag) < limit) else x
