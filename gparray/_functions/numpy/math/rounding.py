"""NumPy's other names for rounding."""

from gparray._core.dtypes import BOOL, FLOAT16
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, convert
from gparray._functions.standard import elementwise
from gparray._runtime import Array


def around(a: ArrayLike, decimals: int = 0, out: Array | None = None) -> Array:
    """``a`` rounded to ``decimals`` places. Unlike ``round``, it gives float16 for bools."""
    x = as_array_beside("around", a, out)
    return elementwise.round(convert(x, FLOAT16) if x.dtype == BOOL else x, decimals, out)


def fix(x: ArrayLike, out: Array | None = None) -> Array:
    """``x`` rounded toward zero."""
    return elementwise.trunc(x, out)
