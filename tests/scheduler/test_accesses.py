import pytest

from gparray._core.dtypes import FLOAT64, INT64
from gparray._scheduler.accesses import (
    Access,
    can_push_down,
    find_split,
    push_down_by_indices,
    push_down_by_matching,
)
from tests.scheduler.graphs import Builder


@pytest.fixture
def node():
    """A 4 x 6 matrix plus a row."""
    graph = Builder()
    return graph.call("add", graph.memory(4, 6), (graph.memory(6), (0, 8), 0))


def pushed(push_down, node, shape, strides, offset=0):
    operands = push_down(node, node.call, Access(node, strides, offset, 0, FLOAT64), shape)
    return operands and [(each.strides, each.offset) for each in operands]


@pytest.mark.parametrize("push_down", [push_down_by_matching, push_down_by_indices])
def test_a_transpose_transposes_the_operands(push_down, node):
    assert pushed(push_down, node, (6, 4), (8, 48)) == [((8, 48), 0), ((8, 0), 0)]


def test_a_slice_of_a_broadcast_needs_arithmetic(node):
    view = (3, 2), (48, 16), 48 + 8  # [1:, 1:5:2]
    assert pushed(push_down_by_matching, node, *view) is None
    assert pushed(push_down_by_indices, node, *view) == [((48, 16), 56), ((0, 16), 8)]


def test_a_flattened_view_must_be_split_into_rows(node):
    assert pushed(push_down_by_indices, node, (24,), (8,)) is None
    assert find_split(node.call, Access(node, (8,), 0, 0, FLOAT64), (24,)) == (0, 6)
    assert find_split(node.call, Access(node, (8,), 0, 0, FLOAT64), (23,)) is None


def test_only_whole_elements_of_the_same_dtype_are_pushed_down(node):
    whole = Access(node, (8,), 16, 0, FLOAT64)
    assert can_push_down(node.call, whole)
    for change in ({"offset": 4}, {"dtype": INT64}, {"strides": None}):
        assert not can_push_down(node.call, whole._replace(**change))
