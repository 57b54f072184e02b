"""What an array and all its views share, and the two routes to its memory."""

from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import ref

from gparray._backends.base import Backend, Buffer
from gparray._runtime.evaluation import allocating, evaluate, evaluate_all
from gparray._runtime.graph import graphs
from gparray._runtime.nodes import NOBODY, Node, held_readers


class Lease:
    """Held by another library for as long as it can reach a storage's memory."""

    __slots__ = ("__weakref__", "_storage")

    def __init__(self, storage: "Storage") -> None:
        self._storage = storage


class Storage:
    __slots__ = ("__weakref__", "backend", "loan", "memo", "value")

    def __init__(self, backend: Backend, value: Node) -> None:
        self.backend = backend
        self.value = value
        value.holder = ref(self)
        # Gives something for as long as the memory is shared. None if it never was.
        self.loan: Callable[[], object] | None = None
        # Whatever a caller has worked out from the contents. Every write drops it.
        self.memo: Any = None

    @property
    def is_shared(self) -> bool:
        """Whether another library can reach this memory."""
        return self.loan is not None and self.loan() is not None

    def share_for_good(self) -> None:
        self.loan = object

    def replace(self, value: Node) -> None:
        """The caller holds the lock."""
        old, value.holder = self.value, self.value.holder
        self.memo = None
        self.value = value
        old.holder = NOBODY

    def for_reading(self) -> Buffer:
        """The memory, with all the work behind it queued."""
        value = self.value
        if value.buffer is None:
            graph = graphs[self.backend]
            with graph.lock:
                value = self.value
                if value.spec:
                    evaluate(graph, value)
                elif value.buffer is None:
                    allocate = partial(self.backend.allocate, value.nbytes)
                    value.buffer = allocating(graph, value.nbytes, allocate)
        assert value.buffer is not None
        return value.buffer

    def for_writing(self) -> Buffer:
        """The memory, which no pending value reads. That holds while the caller has the lock."""
        graph = graphs[self.backend]
        with graph.lock:
            buffer = self.for_reading()
            self.memo = None
            if self.value.readers:
                evaluate_all(graph, held_readers([self.value]))
                self.value.readers = []
            return buffer

    def lend(self) -> object:
        """An object that keeps the memory alive, and shared, for as long as it lives."""
        with graphs[self.backend].lock:
            self.for_writing()
            if self.loan is object:
                return self
            lease = self.loan and self.loan()
            if lease is None:
                lease = Lease(self)
                self.loan = ref(lease)
            return lease
