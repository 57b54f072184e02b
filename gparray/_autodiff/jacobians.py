"""Builds a Jacobian from one backward pass for each element of a result."""

import math
from typing import Any

from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.forward import ArrayInfo, ForwardPass
from gparray._autodiff.trees import leaves, map_leaves
from gparray._core.dtypes import widened
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.joining import stack
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.ranges import arange
from gparray._runtime import Array


def jacobian_rows(forward: ForwardPass, output: ArrayInfo) -> Any:
    """The derivatives of one result, in a tree like that of the primals."""
    size = math.prod(output.shape)
    if output.traced is None or not size:
        return map_leaves(
            lambda x: zeros(output.shape + x.shape, dtype=x.dtype, device=x.device),
            forward.gradients([], is_last=False),
        )
    positions = reshape(arange(size, device=output.backend.device), output.shape)

    def row(position: int) -> Any:
        # The mask keeps an infinite slope of another element out of this row.
        is_chosen = positions == position
        ones = convert(is_chosen, widened(output.dtype))
        seed = Cotangent(ones, is_chosen if size > 1 else None, is_zeroed=True)
        return forward.gradients([(output, seed)], is_last=False)

    rows = [row(position) for position in range(size)]
    if not output.shape:
        return rows[0]
    columns = zip(*map(leaves, rows))

    def stacked(first: Array) -> Array:
        return reshape(stack(next(columns)), output.shape + first.shape)

    return map_leaves(stacked, rows[0])
