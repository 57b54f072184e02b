"""Backward rules for operations that only move elements: copies, moves, gathers and writes."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from gparray._autodiff.backward import Accumulator, BackwardPass
from gparray._autodiff.cotangents import Cotangent, masked
from gparray._autodiff.regions import Region
from gparray._autodiff.scatter_add import add_at
from gparray._autodiff.tape import BackwardRule, Traced, TracedOperands, add_entry, new_mark
from gparray._core.strides import Strides
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard.creation import asarray
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.indexing import is_last_of_its_value
from gparray._functions.standard.joining import roll
from gparray._functions.standard.manipulation import moveaxis, sliced
from gparray._ops.elementwise import GATHER, SCATTER
from gparray._runtime import Array, Table, apply, write


def record_movement(result: Array, traced_operands: TracedOperands, rule: BackwardRule) -> Array:
    """Marks the result, and adds its rule to the tapes."""
    add_entry(new_mark(result, traced_operands), rule)
    return result


def copy_backward(traced: Traced, accumulator: Accumulator, backward: BackwardPass) -> None:
    """The rule for a write to a whole storage, and for a copy to another device."""
    if backward.needs_gradient(traced):
        to_operand_device = partial(convert, backend=traced.mark.backend)
        backward.add(traced, accumulator.cotangent().rearranged(to_operand_device))


def join_backward(
    traced_operands: TracedOperands,
    extents: Sequence[int],
    axis: int,
    accumulator: Accumulator,
    backward: BackwardPass,
) -> None:
    """The rule for ``concat`` and ``stack``: each operand gets its slice of the cotangent."""
    g = accumulator.cotangent()
    for traced, extent, end in zip(traced_operands, extents, accumulate(extents)):
        if traced and backward.needs_gradient(traced):
            part = slice(end - extent, end)
            backward.add(traced, g.rearranged(partial(sliced, axis=axis, part=part)))


def shift_backward(
    traced: Traced,
    mode: str,
    shifts: Sequence[tuple[int, int]],
    accumulator: Accumulator,
    backward: BackwardPass,
) -> None:
    """The rule for ``roll`` and ``pad``, given each shifted axis and its shift."""
    if not backward.needs_gradient(traced):
        return
    g, shape = accumulator.cotangent(), traced.region.shape
    if g.values.shape == shape:
        axes, counts = zip(*shifts)
        backward.add(traced, g.rearranged(partial(roll, shift=counts, axis=axes)))
        return
    for axis, shift in shifts:
        if mode == "constant":
            g = g.rearranged(partial(sliced, axis=axis, part=slice(-shift, shape[axis] - shift)))
        else:
            folded = _fold_padding(moveaxis(g.packed(), axis, 0), mode, -shift, shape[axis])
            g = Cotangent.unpacked(moveaxis(folded, 0, axis))
    backward.add(traced, g)


def _fold_padding(packed: Array, mode: str, before: int, extent: int) -> Array:
    """Adds the padding of the first axis to the elements that it was copied from."""
    head, tail = packed[:before], packed[before + extent :]
    inner = asarray(packed[before : before + extent], copy=True)
    for outer, target in ((head, inner), (tail[::-1], inner[::-1])):
        if not (count := len(outer)):
            continue
        if mode == "edge":
            target[:1] += (
                Cotangent.unpacked(outer).summed_to(target[:1].shape, inner.dtype).packed()
            )
        elif mode == "wrap":
            target[extent - count :] += outer
        else:
            skip = int(mode == "reflect")
            target[skip : skip + count] += outer[::-1]
    return inner


def gather_backward(
    traced: Traced,
    weights: Strides,
    indices: Array,
    accumulator: Accumulator,
    backward: BackwardPass,
) -> None:
    """The rule for reading through an index array: a scatter-add."""
    if backward.needs_gradient(traced):
        target = backward.accumulator(traced.mark).view(traced.region)
        add_at(target, weights, indices, accumulator.cotangent().packed())


def write_backward(
    previous: Traced | None,
    traced: Traced | None,
    region: Region,
    accumulator: Accumulator,
    backward: BackwardPass,
) -> None:
    """The rule for a write of ``traced`` to one region of a storage.

    The written values get that region's cotangent, and the previous contents get the rest.
    """
    written = accumulator.writable_view(region)
    gradient = asarray(written, copy=True) if traced and backward.needs_gradient(traced) else None
    if previous and backward.needs_gradient(previous):
        written[...] = masked(written.dtype)
        accumulator.transfer_to(backward.accumulator(previous.mark))
    if traced and gradient is not None:
        backward.add(traced, Cotangent.unpacked(gradient))


def scatter_backward(
    offsets: Array,
    condition: Array | bool,
    previous: Traced | None,
    traced: Traced | None,
    region: Region,
    accumulator: Accumulator,
    backward: BackwardPass,
) -> None:
    """The rule for a write through an index array, otherwise like ``write_backward``."""
    table, gradient = accumulator.writable_view(region), None
    if traced and backward.needs_gradient(traced) and offsets.size:
        # Offsets may repeat unless there is a condition, and the last write to each one wins.
        is_kept = is_last_of_its_value(offsets, table) if condition is True else condition
        found = apply(GATHER, Table(table), where(is_kept, offsets, 0))
        gradient = Cotangent.unpacked(found).only_where(is_kept)
    if previous and backward.needs_gradient(previous):
        write(table, SCATTER, offsets, table.dtype.type(masked(table.dtype)), condition)
        accumulator.transfer_to(backward.accumulator(previous.mark))
    if traced and gradient is not None:
        backward.add(traced, gradient)
