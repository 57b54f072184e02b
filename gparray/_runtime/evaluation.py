"""Evaluates values and allocates memory, under the device's cap on what pending values retain."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gparray._runtime.graph import Graph
from gparray._runtime.keys import find_schedule
from gparray._runtime.nodes import Node
from gparray._runtime.plans import run
from gparray._runtime.retention import find_due, release

_T = TypeVar("_T")


def evaluate(graph: Graph, value: Node, is_call: bool = False) -> None:
    """The caller holds the lock, and the value is pending."""
    bound = find_schedule(graph.backend, (value,), is_call)
    graph.unchecked_bytes += bound[0].allocated_bytes
    due = _due_now(graph) if graph.unchecked_bytes > graph.check_bytes else []
    if not due or due == [value]:
        try:
            return run(graph.backend, bound)
        except MemoryError:
            has_freed, due = graph.trim_memos(0), find_due(graph, 0)
            if not has_freed and (not due or due == [value]):
                raise
    del bound
    release(graph, due, [value])


def evaluate_all(graph: Graph, values: Sequence[Node]) -> None:
    """The caller holds the lock. Values that go together share kernels."""
    values = [value for value in values if value.spec]
    if len(values) == 1:
        evaluate(graph, values[0])
    elif values:
        graph.unchecked_bytes += sum(value.nbytes for value in values)
        due = _due_now(graph) if graph.unchecked_bytes > graph.check_bytes else []
        _retrying(graph, lambda: release(graph, due, values))


def allocating(graph: Graph, nbytes: int, action: Callable[[], _T]) -> _T:
    """Does something that takes memory, after making room for about this much."""
    graph.unchecked_bytes += nbytes
    if graph.unchecked_bytes > graph.check_bytes:
        with graph.lock:
            if due := _due_now(graph):
                release(graph, due)
    return _retrying(graph, action)


def _due_now(graph: Graph) -> list[Node]:
    return find_due(graph, graph.backend.retained_bytes)


def _retrying(graph: Graph, action: Callable[[], _T]) -> _T:
    try:
        return action()
    except MemoryError:
        with graph.lock:
            has_freed, due = graph.trim_memos(0), find_due(graph, 0)
        if not (has_freed or due):
            raise
    # Out here the failed attempt's frames are gone, and the memory that they held.
    with graph.lock:
        release(graph, due)
    return action()
