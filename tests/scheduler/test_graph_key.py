from gparray._core.dtypes import FLOAT64
from gparray._core.program import Input, ProgramBuilder
from gparray._scheduler.graph_key import Edge, GraphKey, read_key


def program(operation):
    builder = ProgramBuilder((Input("array", FLOAT64),))
    return builder.finish(builder.add(operation, FLOAT64, 0))


def test_a_key_gives_its_nodes_with_the_operands_first():
    """The key is that of ``sum(y)``, where ``y = exp(x)`` is held and was used once before."""
    zero, one_element, extent, stride, nbytes = range(5)
    words = [3, 1, False]
    words += [7, 0, one_element, False, False, 1, 0, zero, 2 * extent + 1]
    words += [stride, 0, zero, 0, 1, zero, 1]
    words += [9, 2 + 3, nbytes, False, False, 1, 0, zero, 2 * extent]
    words += [stride, 0, stride, 0, 2, 1, 0]
    words += [0, 1, zero, False]
    graph = read_key(GraphKey(words, [0, 8, 50, 8, 400], [program("sum"), program("exp")]))

    x, y, total = graph.nodes
    assert [node.number for node in graph.nodes] == [2, 1, 0]
    assert (x.call, x.is_live_out, x.is_held) == (None, True, False)
    assert (y.is_held, y.uses, y.nbytes, y.edges) == (True, 1, 400, [Edge(x, 0, 1)])
    assert (y.call.shape, y.call.swept, y.call.output_strides) == ((50,), (), (8,))
    assert (total.is_root, total.edges) == (True, [Edge(y, 0, 0)])
    assert (total.call.swept, total.call.output_strides) == ((0,), (0,))
    assert total.call.reduction.name == "sum"
    assert not graph.arguments
