"""Chains of matrix products, and linear systems over several axes."""

import math
from collections.abc import Sequence

from numpy.linalg import LinAlgError

from gparray._core.shapes import IntsLike, to_axes, to_int
from gparray._functions.arguments.conversion import ArrayLike, as_array, as_result, to_arrays
from gparray._functions.arguments.outputs import into
from gparray._functions.linalg.solving import inv, solve
from gparray._functions.standard.linear_algebra import matmul
from gparray._functions.standard.manipulation import moveaxis, reshape
from gparray._runtime import Array


def multi_dot(arrays: Sequence[ArrayLike], *, out: Array | None = None) -> Array:
    """The product of several matrices, grouped so as to take the fewest multiplications.

    The first and the last may be vectors.
    """
    if len(arrays) < 2:
        raise ValueError(f"multi_dot needs at least two arrays, not {len(arrays)}")
    _, (first, *middle, last) = to_arrays("multi_dot", list(arrays))
    if not middle:
        return first.dot(last, out)
    matrices = [first[None] if first.ndim == 1 else first, *middle]
    matrices.append(last[:, None] if last.ndim == 1 else last)
    if any(x.ndim != 2 for x in matrices):
        shapes = ", ".join(str(x.shape) for x in (first, *middle, last))
        raise LinAlgError(f"multi_dot needs matrices, or vectors at the ends, not shapes {shapes}")
    cuts = _cheapest_cuts([*(len(x) for x in matrices), matrices[-1].shape[1]])

    def product(start: int, stop: int) -> Array:
        if stop - start == 1:
            return matrices[start]
        return matmul(product(start, cuts[start, stop]), product(cuts[start, stop], stop))

    shape = first.shape[:-1] + last.shape[1:]
    return into(out, as_result(reshape(product(0, len(matrices)), shape)))


def _cheapest_cuts(sides: list[int]) -> dict[tuple[int, int], int]:
    """Where to cut each run of matrices in two. Matrix k has shape ``sides[k : k + 2]``."""
    costs, cuts = {(k, k + 1): 0 for k in range(len(sides) - 1)}, {}
    for length in range(2, len(sides)):
        for start, stop in enumerate(range(length, len(sides))):
            costs[start, stop], cuts[start, stop] = min(
                (costs[start, k] + costs[k, stop] + sides[start] * sides[k] * sides[stop], k)
                for k in range(start + 1, stop)
            )
    return cuts


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: IntsLike | None = None) -> Array:
    """The ``x`` for which ``tensordot(a, x, x.ndim)`` is ``b``, with ``axes`` of ``a`` put last."""
    _, (tensor, target) = to_arrays("tensorsolve", [a, b])
    if axes is not None:
        moved = to_axes("tensorsolve", axes, tensor.ndim)
        tensor = moveaxis(tensor, moved, range(-len(moved), 0))
    shape = tensor.shape[target.ndim - tensor.ndim :]
    size = math.prod(shape)
    if tensor.size != size * size:
        raise LinAlgError(
            f"tensorsolve: shape {tensor.shape} is not square when cut after {target.ndim} axes"
        )
    return reshape(solve(reshape(tensor, (size, size)), reshape(target, target.size)), shape)


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse under ``tensordot`` over ``ind`` axes. Those axes of ``a`` come last in it."""
    tensor, count = as_array(a), to_int("tensorinv", "ind", ind)
    if count < 1:
        raise ValueError(f"tensorinv: ind must be positive, not {count}")
    leading, trailing = tensor.shape[:count], tensor.shape[count:]
    matrix = reshape(tensor, (math.prod(leading), math.prod(trailing)))
    if len(matrix) != matrix.shape[1]:
        raise LinAlgError(
            f"tensorinv: shape {tensor.shape} is not square when cut after {count} axes"
        )
    return reshape(inv(matrix), trailing + leading)
