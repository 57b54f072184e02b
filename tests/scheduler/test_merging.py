import pytest

from gparray._scheduler import limits
from gparray._scheduler.merging import has_several_passes
from tests.scheduler.graphs import Builder


def results(groups):
    return [[access.node for access in group.results] for group in groups]


def test_reductions_of_one_array_merge_only_along_the_same_axes():
    graph = Builder()
    x = graph.memory(4, 6)
    total, most = graph.call("sum", x, swept=(1,)), graph.call("max", x, swept=(1,))
    down = graph.call("sum", x, swept=(0,))
    assert results(graph.merge(total, most, down)) == [[total, most], [down]]


def test_groups_that_share_no_array_or_must_stay_apart_do_not_merge():
    graph = Builder()
    x, y = graph.memory(100), graph.memory(100)
    roots = sine, cosine, other = graph.call("sin", x), graph.call("cos", x), graph.call("cos", y)
    assert results(graph.merge(*roots)) == [[sine, cosine], [other]]
    assert results(graph.merge(*roots, apart={sine, cosine})) == [[sine], [cosine], [other]]


@pytest.mark.parametrize(("excess", "count"), [(0, 1), (1, 2)])
def test_a_second_pass_joins_its_reduction_while_the_row_fits_the_cache(excess, count):
    graph = Builder()
    x = graph.memory(3, limits.ROW_BYTES // 8 + excess)
    groups = graph.merge(graph.call("subtract", x, graph.call("max", x, swept=(1,))))
    assert [has_several_passes(group) for group in groups] == [count == 1] * count


def test_a_reader_of_other_elements_of_a_result_waits_for_the_next_kernel():
    graph = Builder()
    x = graph.memory(6, 6)
    sums = graph.call("sum", x, swept=(1,))
    root = graph.call("subtract", x, (sums, (0, 8), 0))
    assert results(graph.merge(root)) == [[sums], [root]]
