"""Finds the pending values that cost memory while they wait, and runs them."""

from collections.abc import Sequence

from gparray._runtime.graph import Graph
from gparray._runtime.keys import find_schedule
from gparray._runtime.nodes import Node, first_readers, held_readers
from gparray._runtime.plans import run_all


def find_due(graph: Graph, cap: int) -> list[Node]:
    """They keep more than the cap alive that nothing else needs, or will need large temporaries."""
    graph.unchecked_bytes = 0
    # A quarter of the cap is for what is allocated between two checks.
    cap -= cap // 4
    pending = graph.pending()
    inputs = {operand for value in pending for operand, _ in value.operands if not operand.spec}
    retained = [each for each in inputs if each.holder() is None]
    room = cap - sum(each.nbytes for each in retained)
    graph.trim_memos(room)
    due = []
    if room < 0:
        due = held_readers(retained) + [value for each in retained for value in _waist(each)]
    large = [each for each in pending if 2 * each.nbytes > cap > 0 and each.holder() is None]
    for value in held_readers(large):
        if value not in due and find_schedule(graph.backend, (value,))[0].temporary_bytes > cap:
            due.append(value)
    return due


def release(graph: Graph, due: list[Node], others: Sequence[Node] = ()) -> None:
    """Runs what is due, and other values in the same kernels. Empties the list."""
    run_all(graph.backend, [value for value in due if value.holder() is None])
    held = [value for value in due if value.holder() is not None]
    due.clear()
    run_all(graph.backend, [*held, *others])


def _waist(retained: Node) -> list[Node]:
    """Small values between this buffer and large results, which then need not meet in memory."""

    def is_small(value: Node) -> bool:
        # A write that was interrupted may linger in a traceback, and must never run.
        is_write = value.spec and (value.spec.is_in_place or value.spec.is_barrier)
        return 2 * value.nbytes <= retained.nbytes and not is_write

    waist = first_readers([retained], lambda value: is_small(value) or value.holder() is not None)
    later_bytes = sum(value.nbytes for value in held_readers([retained]))
    is_worth_it = all(map(is_small, waist)) and later_bytes > sum(each.nbytes for each in waist)
    return waist if is_worth_it else []
