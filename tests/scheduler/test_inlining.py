from gparray._scheduler import limits
from gparray._scheduler.costs import Costs
from tests.scheduler.graphs import Builder


def test_a_cone_counts_a_shared_operand_once():
    graph = Builder()
    x, y = graph.memory(100), graph.memory(100)
    total = graph.call("add", x, y)
    square = graph.call("multiply", total, total)
    cone = Costs(graph.nodes, ()).cones[square]
    assert (cone.cost, cone.bytes_read, cone.is_cheap) == (2, 1600, True)


def test_a_chain_of_dead_nodes_is_one_group():
    graph = Builder()
    x = graph.memory(100)
    root = graph.call("negative", graph.call("exp", graph.call("sin", x)))
    inliner = graph.inline(root)
    assert list(inliner.groups) == [root]
    assert (len(inliner.groups[root].calls), inliner.groups[root].nodes_read()) == (3, {x})
    assert inliner.fits_any_size


def test_a_held_node_is_stored_unless_it_is_cheap_to_compute_again():
    graph = Builder()
    x, y, z = (graph.memory(100) for _ in range(3))
    cheap = graph.call("add", x, y, is_held=True)
    reads_much = graph.call("add", graph.call("add", x, y), z, is_held=True)
    root = graph.call("multiply", cheap, reads_much)
    inliner = graph.inline(root)
    assert set(inliner.groups) == {root, reads_much}
    assert inliner.uses == {cheap: (limits.OVERUSED, None)}


def test_a_costly_row_is_stored_before_it_is_broadcast():
    graph = Builder()
    row, matrix = graph.memory(6), graph.memory(4, 6)
    costly, trivial = graph.call("exp", row), graph.call("negative", row)
    first = graph.call("add", matrix, (costly, (0, 8), 0))
    root = graph.call("add", first, (trivial, (0, 8), 0))
    assert set(graph.inline(root).groups) == {root, costly}


def test_reading_one_element_computes_just_that_element():
    graph = Builder()
    x = graph.memory(100)
    whole = graph.call("exp", x, is_held=True)
    root = graph.call("negative", (whole, (0,), 56), shape=(1,))
    inliner = graph.inline(root)
    assert [(each.node, each.offset) for each in inliner.groups[root].inputs()] == [(x, 56)]
    assert inliner.uses == {whole: (1, 56)}


def test_a_group_stops_growing_at_the_limit_on_arrays():
    graph = Builder()
    total = graph.memory(100)
    for _ in range(limits.KERNEL_ARRAYS + 5):
        total = graph.call("add", total, graph.memory(100))
    groups = graph.inline(total).groups.values()
    assert len(groups) == 2
    assert all(len(group.inputs()) < limits.KERNEL_ARRAYS for group in groups)
