"""NumPy's ``unique``, built on the standard's set functions."""

import math
from typing import Any

from gparray._core.dtypes import COMPLEX, FLOATING, INT64
from gparray._core.shapes import to_axis
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.standard import sets, statistical, utility
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.elementwise import isnan, minimum, where
from gparray._functions.standard.indexing import take
from gparray._functions.standard.joining import concat, stack
from gparray._functions.standard.manipulation import moveaxis, reshape
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.searching import count_nonzero
from gparray._runtime import Array

_FIELDS = ("indices", "inverse_indices", "counts")


def _find(x: Array, fields: set[str], equal_nan: bool) -> dict[str, Array]:
    """The unique values and at least these fields, from the cheapest set function with them."""
    found: dict[str, Array]
    if not fields:
        found = {"values": sets.unique_values(x)}
    elif fields == {"counts"}:
        found = sets.unique_counts(x)._asdict()
    elif fields == {"inverse_indices"}:
        found = sets.unique_inverse(x)._asdict()
    else:
        found = sets.unique_all(x)._asdict()
    if not (equal_nan and x.dtype in FLOATING):
        return found
    first_nan = int(count_nonzero(~isnan(found["values"])))  # NaN sorts last.
    if first_nan + 1 < found["values"].size:
        if "counts" in found:
            found["counts"][first_nan] = statistical.sum(found["counts"][first_nan:])
        for name, field in found.items():
            is_inverse = name == "inverse_indices"
            found[name] = minimum(field, first_nan) if is_inverse else field[: first_nan + 1]
    return found


def _ranks(x: Array) -> tuple[Array, int]:
    found = _find(x, {"inverse_indices"}, equal_nan=True)
    return found["inverse_indices"], found["values"].size


def _row_keys(rows: Array) -> Array:
    """An integer for each row, which sorts as the rows do lexicographically.

    Each pass replaces two neighbouring columns by one that combines their ranks.
    """
    count = len(rows)
    if not rows.size:
        return zeros(count, dtype=INT64, device=rows.device)
    if rows.dtype in COMPLEX:  # Numbers with NaN sort by which parts are NaN, and then by the rest.
        kinds = convert(2 * isnan(rows.real) + isnan(rows.imag), rows.real.dtype)
        rows = reshape(stack([kinds, rows.real, rows.imag], axis=-1), (count, -1))
    keys = _ranks(rows)[0]
    if rows.dtype in FLOATING:  # A row with NaN equals no other.
        own = where(utility.any(isnan(rows), axis=1), arange(count, device=rows.device), -1)
        keys = concat([keys, own[:, None]], axis=1)
    while keys.shape[1] > 1:
        ranks, base = _ranks(keys)
        if base > math.isqrt(2**63):
            raise ValueError(f"unique: {base} distinct values are too many to compare rows")
        keys = ranks[:, ::2] * base
        keys[:, : ranks.shape[1] // 2] += ranks[:, 1::2]
    return keys[:, 0]


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct values, or the distinct slices along ``axis``.

    With any ``return_`` argument, it returns a tuple that starts with them. They are always sorted,
    whatever ``sorted`` is.
    """
    x, flags = as_array(ar), (return_index, return_inverse, return_counts)
    fields = [name for name, is_wanted in zip(_FIELDS, flags) if is_wanted]
    axis = None if axis is None else to_axis("unique", axis, x.ndim)
    if axis is None or x.ndim == 1:
        found = _find(x, set(fields), equal_nan)
    else:
        slices = moveaxis(x, axis, 0)
        rows = reshape(slices, (len(slices), math.prod(slices.shape[1:])))
        found = _find(_row_keys(rows), {"indices"}, equal_nan=False)
        found["values"] = take(x, found["indices"], axis=axis)
    return tuple(found[name] for name in ["values", *fields]) if fields else found["values"]
