"""Writing values into an array: at flat indices, under a mask, or along the diagonal."""

from collections.abc import Iterator
from contextlib import contextmanager

from gparray._core.dtypes import BOOL, INT64, UINT32
from gparray._core.promotion import DEFAULT_DTYPES
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, convert, to_arrays
from gparray._functions.arguments.outputs import Casting, check_casting, to_mask
from gparray._functions.numpy.indexing.index_arrays import Mode, brought_in_range, check_cubic
from gparray._functions.numpy.logic.metadata import isscalar
from gparray._functions.numpy.manipulation.editing import cycled
from gparray._functions.standard import elementwise, statistical, utility
from gparray._functions.standard.creation import full_like
from gparray._functions.standard.data_types import result_type
from gparray._functions.standard.manipulation import in_c_order, reshape
from gparray._ops.elementwise import GATHER, WHERE
from gparray._runtime import Array, Fused, Table, check_writable, storage_key, write


def _target(caller: str, obj: object) -> Array:
    if not isinstance(obj, Array) or obj._is_scalar:
        kind = "scalar" if isinstance(obj, Array) else type(obj).__name__
        raise TypeError(f"{caller} writes into a gparray array, not a {kind}")
    check_writable(obj)
    return obj


def _values(caller: str, values: ArrayLike, target: Array, casting: Casting = "unsafe") -> Array:
    """The values in the target's dtype. As in NumPy, ``casting`` binds arrays but not numbers."""
    _, (_, x) = to_arrays(caller, [target, values], target.dtype)
    if hasattr(values, "dtype") and not isscalar(values):
        check_casting(caller, x.dtype, target.dtype, casting)
    return convert(x, target.dtype)


def _mask(caller: str, mask: ArrayLike, target: Array) -> Array:
    given = as_array_beside(caller, mask, target)
    if given.size != target.size:
        raise ValueError(f"{caller}: the mask has {given.size} elements, not {target.size}")
    return reshape(convert(given, BOOL), target.shape)


@contextmanager
def as_writable_vector(x: Array) -> Iterator[Array]:
    """The elements as a vector to write into, which is copied back if it cannot be a view."""
    flat = reshape(x, x.size)
    yield flat
    if storage_key(flat) is not storage_key(x):
        x[...] = reshape(flat, x.shape)


def copyto(
    dst: Array, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    """Copies ``src`` into ``dst`` where the mask ``where`` is true. Both broadcast to ``dst``."""
    target = _target("copyto", dst)
    if type(src) in DEFAULT_DTYPES:
        check_casting("copyto", result_type(target, src), target.dtype, casting)
    else:
        src = as_array_beside("copyto", src, target)
        check_casting("copyto", src.dtype, target.dtype, casting)
    if where is not True:
        mask, values = to_mask("copyto", where, target), full_like(target, src)
        src = elementwise.where(mask, values, target)
    target[...] = src


def put(a: Array, ind: ArrayLike, v: ArrayLike, mode: Mode = "raise") -> None:
    """Writes the values, repeated as needed, at flat indices. The last of equal indices wins."""
    target = _target("put", a)
    _, (_, places) = to_arrays("put", [target, ind], INT64)
    places, values = brought_in_range("put", places, target.size, mode), _values("put", v, target)
    if places.size and not target.size:
        raise IndexError("put: an empty array has no elements to replace")
    if places.size and values.size:
        # One value needs no search for the last of each repeated index.
        new = reshape(values, ()) if values.size == 1 else cycled(values, places.size)
        with as_writable_vector(target) as flat:
            flat[reshape(places, places.size)] = new


def putmask(a: Array, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Sets ``a.flat[i] = values.flat[i]`` where the mask is true, repeating values as needed."""
    target = _target("putmask", a)
    is_chosen, new = _mask("putmask", mask, target), _values("putmask", values, target, "safe")
    if new.size:
        new = reshape(new, ()) if new.size == 1 else reshape(cycled(new, target.size), target.shape)
        target[...] = elementwise.where(is_chosen, new, target)


def place(arr: Array, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes the values in turn, repeated as needed, to the elements where the mask is true."""
    target = _target("place", arr)
    is_chosen, new = _mask("place", mask, target), _values("place", vals, target, "safe")
    if not new.size and utility.any(is_chosen):
        raise ValueError("place: the mask selects elements, but there are no values")
    if new.size < 2 or not target.size:
        return putmask(target, is_chosen, new)
    table = in_c_order(reshape(new, new.size)[: target.size])
    dtype = UINT32 if target.size < 2**32 else INT64
    counts = statistical.cumulative_sum(reshape(is_chosen, target.size), dtype=dtype)
    turns = (reshape(counts, target.shape) - 1) % table.size
    write(target, WHERE, is_chosen, Fused(GATHER, Table(table), turns), target)


def fill_diagonal(a: Array, val: ArrayLike, wrap: bool = False) -> None:
    """Writes the values, repeated as needed, along the main diagonal.

    With ``wrap``, the diagonal of a tall matrix starts again after each square and one more row.
    """
    target = _target("fill_diagonal", a)
    if target.ndim != 2:
        check_cubic("fill_diagonal", target)
    values = _values("fill_diagonal", val, target)

    def fill(line: Array) -> None:
        if values.size:
            line[...] = reshape(values, ()) if values.size == 1 else cycled(values, line.size)

    if wrap and target.ndim == 2:
        with as_writable_vector(target) as flat:
            fill(flat[:: target.shape[1] + 1])
    else:
        while target.ndim > 1:
            target = target.diagonal()
        fill(target)
