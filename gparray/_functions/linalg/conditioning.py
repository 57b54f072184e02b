"""Condition numbers."""

import math
from typing import Literal

from numpy.linalg import LinAlgError

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.linalg.decompositions import scaled_svd
from gparray._functions.linalg.matrices import as_matrices, identities
from gparray._functions.linalg.norms import matrix_norm
from gparray._functions.linalg.solving import inv, slogdet
from gparray._functions.standard import utility
from gparray._functions.standard.elementwise import isnan, where
from gparray._functions.standard.reducing import floating_dtype
from gparray._runtime import Array


def cond(x: ArrayLike, p: float | Literal["fro", "nuc"] | None = None) -> Array:
    """The norm of each matrix times that of its inverse, which is infinite if it is singular.

    ``p`` is an ``ord`` of ``matrix_norm``, and 2 by default. Only 2 and -2 take oblong matrices.
    """
    by_svd = p in (None, 2, -2)
    array = as_matrices("cond", x, square=not by_svd)
    if 0 in array.shape[-2:]:
        raise LinAlgError(f"cond is not defined on empty arrays, such as shape {array.shape}")
    dtype = floating_dtype(array.dtype)
    wide = convert(array, promote(dtype, dtypes.FLOAT64))
    if by_svd:
        (values,), _ = scaled_svd("cond", wide, None)
        largest, smallest = values[..., 0], values[..., -1]
        ratio = smallest / largest if p == -2 else largest / smallest
    else:
        is_singular = slogdet(wide).sign == 0
        inverse = inv(where(is_singular[..., None, None], identities(wide.shape, wide), wide))
        ratio = where(is_singular, math.nan, matrix_norm(wide, ord=p) * matrix_norm(inverse, ord=p))
    is_infinite = isnan(ratio) & ~utility.any(isnan(array), axis=(-2, -1))
    return convert(where(is_infinite, math.inf, ratio), dtypes.component_dtype(dtype))[()]
