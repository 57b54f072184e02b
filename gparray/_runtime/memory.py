"""What the layers above may do with the storage behind an array, which they never touch."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from gparray._backends.base import Backend
from gparray._core.strides import Layout, byte_span, may_overlap_itself
from gparray._runtime.array import Array
from gparray._runtime.graph.evaluation import evaluate_held
from gparray._runtime.graph.nodes import graph_of
from gparray._runtime.storage import Storage
from gparray._runtime.strided import over

_T = TypeVar("_T")


def adopt(
    backend: Backend, layout: Layout, owner: object, *, is_read_only: bool, is_shared: bool
) -> Array:
    """An array over memory that ``owner`` keeps alive. The layout's offset is an address."""
    shape, strides, address, dtype = layout
    low, high = byte_span(shape, strides, dtype.itemsize)
    storage = Storage(backend, high - low, backend.adopt(address + low, high - low, owner))
    if is_shared:
        storage.share_for_good()
    read_only = None
    if is_read_only:
        read_only = "its memory was imported read-only"
    elif may_overlap_itself(shape, strides, dtype.itemsize):
        read_only = "its memory was imported with elements that overlap"
    return over(storage, layout._replace(offset=-low), read_only)


def view_at(x: Array, layout: Layout, read_only: str | None = None) -> Array:
    """An array with this layout in the storage of ``x``. It is writable unless given a reason."""
    return over(x._storage, layout, read_only)


def storage_bytes(x: Array) -> int:
    """The size of the whole storage, of which ``x`` may show only a part."""
    return x._storage.nbytes


def storage_key(x: Array) -> Any:
    """An object that is the same for an array and all its views, and can be referred to weakly."""
    return x._storage


def materialize(x: Array) -> int:
    """Gives the storage its memory, queues the work behind it, and returns its address."""
    return x._storage.for_reading().ptr


def reserve(x: Array) -> None:
    """Gives a new array its memory now, so that a lack of it shows at this call."""
    x._storage.for_writing()


def evaluate_everything(backend: Backend) -> None:
    """Queues the work behind every array on the device."""
    evaluate_held(graph_of(backend))


def is_shared(x: Array) -> bool:
    """Whether another library can reach the array's memory."""
    return x._storage.is_shared


def lend(x: Array) -> object:
    """An object that keeps the array's memory alive, and shared, for as long as it lives."""
    return x._storage.lend()


def share_for_good(x: Array) -> None:
    """For a consumer that will never say when it has let go of the array's memory."""
    x._storage.share_for_good()


def get_mark(x: Array) -> Any:
    """What ``set_mark`` noted about the storage's contents, or None after a write to all of it."""
    return x._storage.mark


def set_mark(x: Array, mark: object) -> None:
    x._storage.mark = mark


def is_unchanged_since(original: Array, copy: Array) -> bool:
    """Whether a deferred copy still waits for the original's current contents."""
    return copy._storage.reads_directly(original._storage)


def remembered(x: Array, topic: Hashable, work_out: Callable[[], _T], nbytes: int) -> _T:
    """Something that follows from the array's elements, kept until they change.

    It counts ``nbytes`` towards the device's cap on retained memory, which may make it go sooner.
    """
    with x._storage.graph.lock:
        known: _T | None = recall(x, topic)
        if known is None:
            known = work_out()
            remember(x, topic, known, nbytes)
    return known


def remember(x: Array, topic: Hashable, known: object, nbytes: int = 0) -> None:
    """As ``remembered``, for a caller that has worked it out already."""
    x._storage.remember((topic, x.shape, x.strides, x._offset, x.dtype), known, nbytes)


def recall(x: Array, topic: Hashable) -> Any:
    """What is remembered about the array's elements, or None."""
    return x._storage.recall((topic, x.shape, x.strides, x._offset, x.dtype))
