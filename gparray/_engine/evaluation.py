"""Evaluates values and allocates memory, under the device's cap on what pending values retain."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from gparray._engine.graph import Graph
from gparray._engine.retention import find_due, release
from gparray._engine.running import run
from gparray._engine.tracing import trace
from gparray._engine.values import Value

_T = TypeVar("_T")


def evaluate(graph: Graph, value: Value, is_call: bool = False) -> None:
    """The caller holds the lock, and the value is pending."""
    traced = trace(graph.backend, (value,), is_call)
    graph.unchecked_bytes += traced[0].allocated_bytes
    due = _due_now(graph) if graph.unchecked_bytes > graph.check_bytes else []
    if not due or due == [value]:
        try:
            return run(graph.backend, traced)
        except MemoryError:
            has_freed, due = graph.trim_memos(0), find_due(graph, 0)
            if not has_freed and (not due or due == [value]):
                raise
    del traced
    release(graph, due, [value])


def evaluate_all(graph: Graph, values: Sequence[Value]) -> None:
    """The caller holds the lock. Values that go together share kernels."""
    values = [value for value in values if value.recipe]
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


def _due_now(graph: Graph) -> list[Value]:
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
