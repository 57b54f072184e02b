"""Each device's deferred work."""

import os
import threading
import weakref
from typing import Any

from gparray._backends.base import Backend
from gparray._core.locks import fork_safe_lock
from gparray._runtime.nodes import Node, pending_among

_FEWEST_TO_PRUNE = 256


class Graph:
    __slots__ = (
        "backend",
        "check_bytes",
        "lock",
        "memos",
        "prune_at",
        "reductions",
        "registry",
        "unchecked_bytes",
    )

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.lock = threading.RLock()
        # Every pending value, oldest first, among some that have run or gone.
        self.registry: list[weakref.ref[Node]] = []
        self.reductions: list[weakref.ref[Node]] = []  # The same, for those that reduce.
        self.prune_at = _FEWEST_TO_PRUNE
        # Retained memory is counted each time that ``check_bytes`` have been allocated.
        self.check_bytes = backend.retained_bytes // 4
        self.unchecked_bytes = 0
        # The storages whose memos hold memory on the device, oldest first, and the bytes of each.
        self.memos: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()

    def trim_memos(self, room: int) -> bool:
        """Drops the oldest memos until the rest fit in ``room`` bytes. False if none had to go."""
        memos = list(self.memos.items())
        excess = sum(nbytes for _, nbytes in memos) - max(room, 0)
        is_over = excess > 0
        for storage, nbytes in memos:
            if excess <= 0:
                break
            storage.memo = None
            del self.memos[storage]
            excess -= nbytes
        return is_over

    def pending(self) -> list[Node]:
        values = pending_among(self.registry)
        self.registry = list(map(weakref.ref, values))
        self.reductions = list(map(weakref.ref, pending_among(self.reductions)))
        self.prune_at = 2 * len(values) + _FEWEST_TO_PRUNE
        return values


class _Graphs(dict[Backend, Graph]):
    def __missing__(self, backend: Backend) -> Graph:
        with _adding:
            return self.setdefault(backend, Graph(backend))


graphs = _Graphs()
_forking = threading.local()


def _before_fork() -> None:
    """A child would inherit a half-changed graph, and a lock that no thread of its own holds."""
    _forking.locks = [graph.lock for graph in list(graphs.values())]
    for lock in _forking.locks:
        lock.acquire()


def _after_fork() -> None:
    for lock in _forking.locks:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
# It is made last, so that a fork takes it first and no graph appears after the list was made.
_adding = fork_safe_lock()
