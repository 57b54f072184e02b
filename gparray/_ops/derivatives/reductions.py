"""Derivatives of reductions and scans.

Each also takes the reduced ``axes``. A reduction's ``g`` and ``y`` keep those axes, with size 1.
"""

import math
from typing import Any

from gparray._ops.derivatives import Derivative, Selected

Axes = tuple[int, ...]


def _extreme(xp: Any, g: Any, x: Any, y: Any, axes: Axes) -> Selected:
    """The derivative of ``max`` and ``min``. Ties share ``g``, and a NaN result gives NaN."""
    is_extreme = x == y
    share = g / xp.sum(is_extreme, axis=axes, dtype=g.dtype, keepdims=True) * is_extreme
    return Selected(share, is_extreme | xp.isnan(y))


def _in_double(xp: Any, x: Any) -> Any:
    return xp.astype(x, xp.result_type(x.dtype, xp.float64))


def _products_before(xp: Any, lines: Any) -> Any:
    return xp.cumulative_prod(lines, axis=-1, include_initial=True)[..., :-1]


def _product(xp: Any, g: Any, x: Any, axes: Axes) -> Any:
    """``g`` times the product of the other elements. ``y / x`` would fail at zeros or underflow."""
    last = range(-len(axes), 0)
    moved = xp.moveaxis(_in_double(xp, x), axes, last)
    kept = moved.shape[: x.ndim - len(axes)]
    lines = xp.reshape(moved, (*kept, math.prod(x.shape[axis] for axis in axes)))
    others = _products_before(xp, lines) * _products_before(xp, lines[..., ::-1])[..., ::-1]
    return g * xp.moveaxis(xp.reshape(others, moved.shape), last, axes)


def _cumulative_sum(xp: Any, g: Any, axes: Axes) -> Any:
    return xp.flip(xp.cumulative_sum(xp.flip(g, axis=axes), axis=axes[0]), axis=axes)


def _cumulative_product(xp: Any, g: Any, x: Any, axes: Axes) -> Any:
    """Solves ``sums[i] = g[i] + x[i + 1] * sums[i + 1]`` by doubling, with no division."""
    sums, lines = (xp.moveaxis(_in_double(xp, each), axes, -1) for each in (g, x))
    factors, reach = lines[..., 1:], 1
    while reach < lines.shape[-1]:
        sums[..., :-reach] += factors * sums[..., reach:]
        factors, reach = factors[..., :-reach] * factors[..., reach:], 2 * reach
    return xp.moveaxis(_products_before(xp, lines) * sums, -1, axes)


SUM: Derivative = (lambda xp, g, axes: g,)
PROD: Derivative = (_product,)
EXTREME: Derivative = (_extreme,)
SPREAD: Derivative = (lambda xp, g, x, axes: 2 * g * (x - xp.mean(x, axis=axes, keepdims=True)),)
CUMULATIVE_SUM: Derivative = (_cumulative_sum,)
CUMULATIVE_PROD: Derivative = (_cumulative_product,)
