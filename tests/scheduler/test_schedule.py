"""The last two passes: writing each group's kernel, and ordering the kernels."""

import pytest

from gparray._backends.registry import HOST
from gparray._scheduler.programs import write_kernel
from gparray._scheduler.schedule import Output, _Scheduler
from tests.scheduler.graphs import Builder


def schedule(graph, *roots):
    return _Scheduler(HOST, graph.nodes, graph.merge(*roots)).run()


def test_a_kernel_reads_each_view_once_and_lists_the_steps_in_order():
    graph = Builder()
    x = graph.memory(100)
    shifted = graph.call("subtract", (x, (8,), 8), x, shape=(99,))
    (group,) = graph.merge(graph.call("multiply", shifted, x))
    kernel = write_kernel(group, group.results, writes_in_order=False)
    steps = [(step.operation, step.arguments) for step in kernel.program.steps]
    assert steps == [("subtract", (0, 1)), ("multiply", (2, 1))]
    assert (kernel.loop.shape, kernel.loop.offsets, kernel.loop.swept) == ((99,), (8, 0, 0), None)


def test_a_reductions_kernel_lists_its_full_outputs_first():
    graph = Builder()
    x = graph.memory(4, 6)
    most = graph.call("max", x, swept=(1,))
    centred = graph.call("subtract", x, most)
    (group,) = graph.merge(most, centred)
    kernel = write_kernel(group, group.results, writes_in_order=False)
    assert [access.node for access in kernel.outputs] == [centred, most]
    assert (kernel.program.full_outputs, kernel.loop.swept) == (1, (1,))


@pytest.mark.parametrize(
    ("strides", "is_held", "is_reused"),
    [((48, 8), False, True), ((8, 48), False, False), ((48, 8), True, False)],
)
def test_a_result_overwrites_only_a_dead_input_that_it_reads_in_place(strides, is_held, is_reused):
    graph = Builder()
    x = graph.memory(6, 6, is_held=is_held)
    root = graph.call("exp", (x, strides, 0), shape=(6, 6))
    (task,), peak = schedule(graph, root)
    assert task.outputs == [Output(root.number, x.number if is_reused else None, False)]
    assert peak == (0 if is_reused else root.nbytes)


def test_a_temporary_is_made_before_its_reader_and_its_operands_are_let_go():
    graph = Builder()
    row, matrix = graph.memory(6, is_held=False), graph.memory(4, 6)
    temporary = graph.call("exp", row)
    root = graph.call("add", matrix, (temporary, (0, 8), 0))
    (first, second), _ = schedule(graph, root)
    assert first.outputs == [Output(temporary.number, row.number, True)]
    assert first.finished == [row.number]
    assert second.inputs == [matrix.number, temporary.number]
