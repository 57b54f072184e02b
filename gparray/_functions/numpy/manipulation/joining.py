"""Joining and splitting along particular axes, and assembling arrays from blocks."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from gparray._core.shapes import IntsLike, to_axis
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert, unscalar
from gparray._functions.numpy.manipulation.dimensions import with_three_axes
from gparray._functions.numpy.stacking import split, vstack
from gparray._functions.standard.joining import concat, with_own_dtypes
from gparray._functions.standard.manipulation import with_leading_axes
from gparray._functions.standard.ranges import to_real
from gparray._runtime import Array


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with ``values`` at the end of an axis. Both are flattened if ``axis`` is None."""
    given = with_own_dtypes("append", [arr, values])
    return concat(given, None if axis is None else to_axis("append", axis, given[0].ndim))


def column_stack(tup: Iterable[ArrayLike]) -> Array:
    """The arrays joined along the second axis, with vectors as columns."""
    given = with_own_dtypes("column_stack", tup)
    return concat([x if x.ndim > 1 else with_leading_axes(x, 2).T for x in given], 1)


def row_stack(tup: Iterable[ArrayLike], **options: Any) -> Array:
    """A deprecated name for ``vstack``, which takes the same ``tup`` and ``options``.

    NumPy 2.5 has removed it, so call ``vstack``:

    >>> import gparray as xp
    >>> xp.vstack([[1, 2], [3, 4]]).tolist()
    [[1, 2], [3, 4]]
    """
    warnings.warn("row_stack is deprecated; use vstack", DeprecationWarning, stacklevel=2)
    return vstack(tup, **options)


def dstack(tup: Iterable[ArrayLike]) -> Array:
    """The arrays joined along the third axis, after ``atleast_3d``."""
    return concat(map(with_three_axes, with_own_dtypes("dstack", tup)), 2)


def _blocks(tree: Any, depth: int = 0) -> Iterator[tuple[int, ArrayLike]]:
    """Each block of nested lists, with the number of lists around it."""
    if isinstance(tree, tuple):
        raise TypeError("block: only lists arrange blocks, and a tuple is not read as an array")
    if not isinstance(tree, list):
        yield depth, tree
    elif not tree:
        raise ValueError("block: a list of blocks is empty")
    else:
        for branch in tree:
            yield from _blocks(branch, depth + 1)


def _assembled(tree: Any, depth: int, blocks: Iterator[Array]) -> Array:
    if not depth:
        return next(blocks)
    return concat([_assembled(branch, depth - 1, blocks) for branch in tree], -depth)


def block(arrays: ArrayLike) -> Array:
    """An array from nested lists of blocks. The innermost lists join along the last axis."""
    depths, leaves = zip(*_blocks(arrays))
    if len(set(depths)) > 1:
        raise ValueError(f"block: blocks lie at different depths, {sorted(set(depths))}")
    given = with_own_dtypes("block", leaves)
    if not depths[0]:
        return unscalar(convert(given[0], copy=True))
    ndim = max(depths[0], *(x.ndim for x in given))
    return _assembled(arrays, depths[0], (with_leading_axes(x, ndim) for x in given))


def array_split(
    ary: ArrayLike, indices_or_sections: IntsLike | Array, axis: int = 0
) -> list[Array]:
    """As ``split``, but the parts need not be equal: the first ones take one element more."""
    x, given = as_array(ary), indices_or_sections
    if isinstance(given, Iterable) and getattr(given, "ndim", 1) != 0:
        return split(x, given, axis)
    count = int(to_real("array_split", "the number of sections", given))
    if count <= 0:
        raise ValueError(f"array_split: the number of sections must be positive, not {count}")
    size, extra = divmod(x.shape[to_axis("array_split", axis, x.ndim)], count)
    return split(x, [part * size + min(part, extra) for part in range(1, count)], axis)


def _with_axes(caller: str, ary: ArrayLike, ndim: int) -> Array:
    x = as_array(ary)
    if x.ndim < ndim:
        raise ValueError(f"{caller} needs {ndim} or more axes, not shape {x.shape}")
    return x


def hsplit(ary: ArrayLike, indices_or_sections: IntsLike | Array) -> list[Array]:
    """``split`` along the second axis, or along a vector."""
    x = _with_axes("hsplit", ary, 1)
    return split(x, indices_or_sections, min(x.ndim - 1, 1))


def vsplit(ary: ArrayLike, indices_or_sections: IntsLike | Array) -> list[Array]:
    """``split`` along the first axis of an array that has two or more."""
    return split(_with_axes("vsplit", ary, 2), indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: IntsLike | Array) -> list[Array]:
    """``split`` along the third axis."""
    return split(_with_axes("dsplit", ary, 3), indices_or_sections, 2)
