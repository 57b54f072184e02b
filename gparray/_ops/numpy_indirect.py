"""NumPy versions of the operations in ``kernels/indirect.cuh``."""

from typing import Literal, NamedTuple

import numpy as np

from gparray._core.dtypes import HostArray


class HostTable(NamedTuple):
    """A whole buffer, and the element from which offsets count."""

    elements: HostArray
    start: int

    def places(self, offsets: HostArray) -> HostArray:
        return np.add(offsets, self.start, dtype=np.intp)


def locate(
    fault: HostTable, index: HostArray, extent: HostArray, stride: HostArray, out: HostArray
) -> None:
    out[...] = index
    np.add(out, extent, out=out, where=index < 0)
    is_outside = (out < 0) | (out >= extent)
    if is_outside.any():
        fault.elements[fault.start] = True
        out[is_outside] = 0
    out *= stride


def gather(table: HostTable, offsets: HostArray, out: HostArray) -> None:
    table.elements.take(table.places(offsets), out=out, mode="wrap")  # The mode spares a buffer.


def scatter(
    table: HostTable, offsets: HostArray, values: HostArray, is_wanted: HostArray, out: HostArray
) -> None:
    if not is_wanted.all():
        offsets, values = offsets.compress(is_wanted), values.compress(is_wanted)
    table.elements[table.places(offsets)] = values


def search(
    side: Literal["left", "right"],
    table: HostTable,
    count: HostArray,
    values: HostArray,
    out: HostArray,
) -> None:
    ordered = table.elements[table.start :][: count[0]]
    if ordered.dtype == np.bool_:  # NumPy would tell one nonzero byte from another.
        first_true = ordered.view(np.uint8).searchsorted(np.uint8(0), "right")
        bounds = (first_true, 0) if side == "left" else (len(ordered), first_true)
        out[...] = np.where(values, *bounds)
    else:
        out[...] = ordered.searchsorted(values, side)
