"""A kernel for each feature of CuPy's interface, with the same computation in NumPy."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Case(NamedTuple):
    kind: str
    definition: tuple
    cpu: Callable
    arguments: tuple
    settings: dict = {}  # noqa: RUF012
    keywords: dict = {}  # noqa: RUF012
    fuses: bool = True

    def kernel(self, library, **extra):
        return getattr(library, self.kind)(*self.definition, **self.settings, **extra)


def values(*shape, dtype="float32"):
    """Small whole numbers, whose sums and products are exact in any order."""
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(dtype)


def elementwise(*definition, cpu, arguments, **rest):
    return Case("ElementwiseKernel", definition, cpu, arguments, **rest)


def reduction(*definition, cpu, arguments, **rest):
    return Case("ReductionKernel", definition, cpu, arguments, **rest)


def positions(x):
    return np.arange(x.size).reshape(x.shape)


def tally(x, counts):
    np.add.at(counts, x + 9, 1)


X, ROW, VECTOR = values(6, 50), values(50), values(300)
SQUARED_DIFF = "z = (x - y) * (x - y)"
PAIR = """
struct Pair {
  float low, high;
  __device__ Pair() : low(100), high(-100) {}
  __device__ Pair(float x) : low(x), high(x) {}
  __device__ Pair(float low, float high) : low(low), high(high) {}
};
__device__ Pair widest(Pair a, Pair b) { return Pair(min(a.low, b.low), max(a.high, b.high)); }
"""


def squared_diff(x, y):
    return (x - y) ** 2


# fmt: off
CASES = {
    "dtypes and broadcasting": elementwise(
        "float32 x, float32 y", "float32 z", SQUARED_DIFF, cpu=squared_diff, arguments=(X, ROW)),
    "a number": elementwise(
        "T x, T y", "T z", "T d = x - y; z = d * d;", cpu=squared_diff,
        arguments=(values(9, dtype="int16"), 5)),
    "a type from the output": elementwise(
        "X x, Y y", "Z z", SQUARED_DIFF, cpu=squared_diff,
        arguments=(X, values(50, dtype="int8"), values(6, 50, dtype="float64"))),
    "several outputs": elementwise(
        "T x, T y", "T sum, bool is_less", "sum = x + y; is_less = x < y",
        cpu=lambda x, y: (x + y, x < y), arguments=(X, 2)),
    "an output that is read, and broadcasts the inputs": elementwise(
        "T x", "T y", "if (x < 0) continue; y += x; // Only some.",
        cpu=lambda x, y: y + np.maximum(x, 0), arguments=(ROW, X)),
    "the index and the size": elementwise(
        "T x", "T y", "y = x + 2 * i + _ind.size()",
        cpu=lambda x: x + 2 * positions(x) + x.size, arguments=(X.T,)),
    "only numbers": elementwise(
        "int32 step", "int32 y", "y = step * i", cpu=lambda step, size: step * np.arange(size),
        arguments=(3,), keywords={"size": 70}),
    "a preamble": elementwise(
        "T x, bool flip", "T y", "y = flip ? -cube(x) : SHIFT", "cubed",
        settings={"preamble": "#define SHIFT 7\n__device__ T cube(T x) { return x * x * x; }"},
        cpu=lambda x, flip: np.where(flip, -x * x * x, 7), arguments=(X, ROW > 0)),
    "a helper that overloads a maths function": elementwise(
        "T x", "T y", "y = fmax(x, 1, 2) + fmax(x, T(0))",
        settings={"preamble": "__device__ T fmax(T x, int a, int b) { return fmax(x, T(a + b)); }"},
        cpu=lambda x: np.maximum(x, 3) + np.maximum(x, 0), arguments=(VECTOR,)),
    "return_tuple": elementwise(
        "T x", "T y", "y = x + 1", settings={"return_tuple": True}, cpu=lambda x: x + 1,
        arguments=(ROW,)),
    "no_return": elementwise(
        "T x", "T y", "y = x + 1", settings={"no_return": True}, cpu=lambda x: x + 1,
        arguments=(ROW, ROW * 0), keywords={"block_size": 64}),
    "no elements": elementwise(
        "T x", "T y", "y = x + 1", cpu=lambda x: x + 1, arguments=(values(0, 3),)),
    "complex": elementwise(
        "T x", "T y, float32 re", "y = conj(x) * T(0, 1); re = x.real()",
        cpu=lambda x: (x.conj() * 1j, x.real), arguments=(ROW + 1j * ROW[::-1],)),
    "float16": elementwise(
        "T x, T y", "T z", SQUARED_DIFF, cpu=squared_diff, arguments=(ROW.astype("float16"), 2)),
    "a raw input": elementwise(
        "T x, raw T y", "T z", "z = x + y[_ind.size() - i - 1]",
        cpu=lambda x, y: x + y.ravel()[::-1], arguments=(VECTOR, X.T), fuses=False),
    "all raw": elementwise(
        "raw T x", "raw T y", "y[i] = x[2 * i]", cpu=lambda x, size: x[: 2 * size : 2],
        arguments=(VECTOR,), keywords={"size": 20}, fuses=False),
    "a raw input and a size": elementwise(
        "raw T x", "T y", "y = x[2 * i]", cpu=lambda x, size: x[: 2 * size : 2],
        arguments=(VECTOR,), keywords={"size": 20}, fuses=False),
    "a raw output": elementwise(
        "int32 x", "raw int32 counts", "atomicAdd(&counts[x + 9], 1)", cpu=tally,
        arguments=(values(300, dtype="int32"), np.ones(19, "int32")), fuses=False),
    "loop_prep and after_loop": elementwise(
        "T x", "T y", "y = x * factor", cpu=lambda x: x * 3, arguments=(X,), fuses=False,
        settings={"loop_prep": "const T factor = 3", "after_loop": "(void)factor"}),
    "options": elementwise(
        "T x", "T y", "y = x * FACTOR", settings={"options": ("-DFACTOR=3",)},
        cpu=lambda x: x * 3, arguments=(X,), fuses=False),
    "reduce_dims": elementwise(
        "T x", "T y", "y = x + _ind.get()[0]", settings={"reduce_dims": False},
        cpu=lambda x: x + np.arange(6)[:, None], arguments=(X,), fuses=False),
    "a reduction along an axis": reduction(
        "T x", "T y", "x * x", "a + b", "y = a / 2", "0", "half_energy",
        cpu=lambda x, axis: (x * x).sum(axis) / 2, arguments=(X,), keywords={"axis": -1}),
    "a reduction of everything": reduction(
        "T x, S mask", "T y", "mask ? x : 0", "a + b", "y = a", 0,
        cpu=lambda x, mask, axis: (x * mask).sum(axis), arguments=(values(900, 50), ROW > 0)),
    "keepdims, and an identity": reduction(
        "T x", "T y", "x - 20", "a > b ? a : b", "y = a", "-100",
        cpu=lambda x, axis: (x - 20).max(axis), arguments=(values(3, 4, 5, dtype="int8"),),
        keywords={"axis": (2, 0), "keepdims": True}),
    "reduce_type, sizes and a number": reduction(
        "T x, float64 a0", "float64 y", "x", "a + b",
        "y = a0 + a / (_in_ind.size() / _out_ind.size())", "0", settings={"reduce_type": "double"},
        cpu=lambda x, a0, axis: a0 + x.mean(axis),
        arguments=(values(8, 5, dtype="int32"), 0.5), keywords={"axis": 0}),
    "a reduction into outputs": reduction(
        "T x", "bool some, bool none", "x > 8", "a || b", "some = a, none = !a", "false",
        cpu=lambda x, axis: ((x > 8).any(axis), (x <= 8).all(axis)),
        arguments=(X, ROW > 0, ROW > 0), keywords={"axis": 0}),
    "a reduction of one element": reduction(
        "T x", "T y", "x * x", "a + b", "y = a + 1", "0",
        cpu=lambda x, axis: (x * x).sum(axis) + 1, arguments=(X[:, :1],), keywords={"axis": 1}),
    "a complex reduction": reduction(
        "T x", "T y", "x * x", "a + b", "y = a", "0",
        cpu=lambda x, axis: (x * x).sum(axis), arguments=(ROW + 1j * ROW[::-1],)),
    "a reduction of nothing": reduction(
        "T x", "T y", "x", "a * b", "y = a + 1", "1", cpu=lambda x, axis: x.prod(axis) + 1,
        arguments=(values(0, 3),), keywords={"axis": 0}, fuses=False),
    "a reduction in a struct": reduction(
        "T x", "T y", "Pair(x)", "widest(a, b)", "y = a.high - a.low", None,
        settings={"reduce_type": "Pair", "preamble": PAIR},
        cpu=lambda x, axis: np.ptp(x, axis), arguments=(X,), keywords={"axis": 0}, fuses=False),
    "a raw input of a reduction": reduction(
        "int32 k, raw T table", "T y", "table[k + 9]", "a + b", "y = a", "0",
        cpu=lambda k, table, axis: table[k + 9].sum(axis),
        arguments=(values(6, 5, dtype="int32"), ROW), keywords={"axis": 0}, fuses=False),
}
# fmt: on
# Their types are CuPy's, which the host's compiler lacks.
NEED_NVRTC = ("complex", "float16", "a complex reduction")
