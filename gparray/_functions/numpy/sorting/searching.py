"""Other forms of ``nonzero``. Each waits for the device, to learn its result's length."""

from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.standard.joining import stack
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.searching import nonzero
from gparray._runtime import Array


def argwhere(a: ArrayLike) -> Array:
    """The indices of the elements that are not zero, with one row for each element."""
    x = as_array(a)
    if x.ndim > 1:
        return stack(nonzero(x)).T
    return flatnonzero(x)[:, None][:, : x.ndim]


def flatnonzero(a: ArrayLike) -> Array:
    """The indices of the elements that are not zero in the flattened array."""
    x = as_array(a)
    return nonzero(reshape(x, x.size))[0]
