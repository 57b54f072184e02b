"""Builds the scheduler's input by hand, with no runtime: float64 nodes, dense and in C order."""

import math

from gparray._core.dtypes import FLOAT64
from gparray._core.program import Input, ProgramBuilder
from gparray._core.strides import dense_strides
from gparray._ops.reductions import REDUCTIONS
from gparray._scheduler.graph_key import Call, Edge, KeyGraph, KeyNode
from gparray._scheduler.inlining import Inliner
from gparray._scheduler.merging import merge_groups


class Builder:
    def __init__(self):
        self.nodes, self._shapes = [], {}

    def memory(self, *shape, is_held=True):
        return self._add(shape, is_held)

    def call(self, operation, *operands, shape=None, swept=(), is_held=False):
        """An operand is a node, or a view of one: the node, its strides and its offset."""
        shape = shape or self._shapes[operands[0]]
        views = [
            each if type(each) is tuple else (each, self.strides(each), 0) for each in operands
        ]
        kept = tuple(1 if axis in swept else extent for axis, extent in enumerate(shape))
        node = self._add(kept, is_held)
        builder = ProgramBuilder((Input("array", FLOAT64),) * len(views))
        node.call = Call(
            program=builder.finish(builder.add(operation, FLOAT64, *range(len(views)))),
            shape=shape,
            input_strides=tuple(strides for _, strides, _ in views),
            output_strides=self.strides(node),
            offset=0,
            swept=swept,
            is_in_place=False,
            dtype=FLOAT64,
            reduction=REDUCTIONS.get(operation),
            is_barrier=False,
            is_move=False,
            scalar_count=0,
        )
        node.edges = [Edge(operand, offset, 0) for operand, _, offset in views]
        return node

    def strides(self, node):
        shape = self._shapes[node]
        return tuple(0 if n == 1 else step for n, step in zip(shape, dense_strides(shape, 8)))

    def inline(self, *roots):
        for root in roots:
            root.is_root = root.is_live_out = True
        return Inliner(KeyGraph(self.nodes, frozenset()))

    def merge(self, *roots, apart=()):
        return merge_groups(self.inline(*roots).groups, apart)

    def _add(self, shape, is_held):
        number = len(self.nodes)
        node = KeyNode(number, depth=number, nbytes=8 * math.prod(shape))
        node.is_held = node.is_live_out = is_held
        self.nodes.append(node)
        self._shapes[node] = shape
        return node
