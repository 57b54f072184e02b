"""Fits a polynomial by least squares."""

import warnings
from typing import Any, Literal

import numpy as np

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._functions.arguments.conversion import ArrayLike, convert, to_arrays
from gparray._functions.linalg.solving import inv
from gparray._functions.numpy.creation.matrices import vander
from gparray._functions.numpy.least_squares import lstsq
from gparray._functions.standard import statistical
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import sqrt
from gparray._functions.standard.reducing import floating_dtype


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike | None = None,
    cov: bool | Literal["unscaled"] = False,
) -> Any:
    """The coefficients of the polynomial of degree ``deg`` that best fits ``y``, or each column.

    ``w`` weights the residuals, and ``rcond`` is as for ``linalg.lstsq``. With ``full``, it also
    returns the residuals, rank and singular values, and ``rcond``. With ``cov``, it also returns
    the coefficients' covariance, scaled by the residuals unless ``cov`` is "unscaled".
    """
    _, (points, values, *weights) = to_arrays("polyfit", [x, y] if w is None else [x, y, w])
    if (count := int(deg) + 1) < 1 or deg < 0:
        raise ValueError(f"polyfit: deg must not be negative, but is {deg}")
    is_matched = values.shape[:1] == points.shape and all(k.shape == points.shape for k in weights)
    if not (points.ndim == 1 and points.size and values.ndim <= 2 and is_matched):
        shapes = ", ".join(str(each.shape) for each in (points, values, *weights))
        raise TypeError(
            f"polyfit needs a vector of points, and as many values and weights, not shapes {shapes}"
        )
    dtype = floating_dtype(points.dtype)
    if rcond is None:
        rcond = len(points) * dtypes.component_dtype(dtype).type(finfo(dtype).eps)
    powers = vander(convert(points, promote(dtype, dtypes.FLOAT64)), count)
    values = convert(values, floating_dtype(values.dtype))
    for each in weights:
        powers, values = powers * each[:, None], (values.T * each).T
    # Columns of equal length make the problem better conditioned.
    scales = sqrt(statistical.sum(powers * powers, axis=0))
    powers = powers / scales
    solution, residuals, rank, singular_values = lstsq(powers, values, float(rcond))
    solution = (solution.T / scales).T
    if full:
        return solution, residuals, rank, singular_values, rcond
    if rank != count:
        message = f"polyfit may be poorly conditioned: its rank is {int(rank)}, not {count}"
        warnings.warn(message, np.exceptions.RankWarning, stacklevel=2)
    if not cov:
        return solution
    covariance = inv(powers.T @ powers) / (scales[:, None] * scales)
    covariance = covariance if values.ndim == 1 else covariance[..., None]
    if cov == "unscaled":
        return solution, covariance
    if len(points) <= count:
        raise ValueError(f"polyfit: a scaled covariance needs more than {count} points")
    return solution, covariance * (residuals / (len(points) - count))
