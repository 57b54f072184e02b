"""NumPy versions of the operations in ``kernels/indirect.cuh``."""

from typing import Literal, NamedTuple

import numpy as np

from gparray._core.dtypes import DType, HostArray


class HostTable(NamedTuple):
    """A whole buffer, and the element from which offsets count."""

    elements: HostArray
    start: int

    def places(self, offsets: HostArray) -> HostArray:
        return np.add(offsets, self.start, dtype=np.intp)


def open_table(memory: HostArray, offset: int, dtype: DType) -> HostTable:
    """Views a buffer's bytes as a table whose offsets count from this byte."""
    start, rest = divmod(offset, dtype.itemsize)
    count = (len(memory) - rest) // dtype.itemsize
    return HostTable(np.ndarray(count, dtype, memory, rest), start)


def locate(
    fault: HostTable, index: HostArray, extent: HostArray, stride: HostArray, out: HostArray
) -> None:
    """Turns indices into offsets. One that is out of range sets ``fault`` and gives 0."""
    out[...] = index
    np.add(out, extent, out=out, where=index < 0)
    is_outside = (out < 0) | (out >= extent)
    if is_outside.any():
        fault.elements[fault.start] = True
        out[is_outside] = 0
    out *= stride


def gather(table: HostTable, offsets: HostArray, out: HostArray) -> None:
    # The default mode would buffer `out`.
    table.elements.take(table.places(offsets), out=out, mode="wrap")


def scatter_assignment(
    table: HostTable, offsets: HostArray, values: HostArray, is_wanted: HostArray
) -> tuple[HostArray, HostArray, HostArray]:
    """Returns the arguments of the ``setitem`` call that does a scatter."""
    if not is_wanted.all():
        offsets, values = offsets.compress(is_wanted), values.compress(is_wanted)
    return table.elements, table.places(offsets), values


def scatter(
    table: HostTable, offsets: HostArray, values: HostArray, is_wanted: HostArray, out: HostArray
) -> None:
    elements, places, values = scatter_assignment(table, offsets, values, is_wanted)
    elements[places] = values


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
