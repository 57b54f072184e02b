"""The operations that draw samples. Each takes a key, a draw's number and a position."""

from gparray._core.dtypes import FLOAT32, FLOAT64, INT64, UINT64, DType
from gparray._ops import numpy_random
from gparray._ops.elementwise import BlockFunction, Elementwise, define
from gparray._ops.rules import Signature


def _define(
    name: str, numpy: BlockFunction, dtype: DType, code_size: int, *further: DType
) -> Elementwise:
    signature = Signature((UINT64, UINT64, INT64, *further), dtype)
    return define(
        name, 3 + len(further), lambda *_: signature, numpy, header="random", code_size=code_size
    )


def _by_dtype(name: str, numpy: BlockFunction, code_size: int) -> dict[DType, Elementwise]:
    return {
        dtype: _define(f"{name}_{dtype}", numpy, dtype, code_size) for dtype in (FLOAT32, FLOAT64)
    }


UNIFORM = _by_dtype("uniform", numpy_random.uniform, 16)
NORMAL = _by_dtype("normal", numpy_random.normal, 36)
EXPONENTIAL = _by_dtype("exponential", numpy_random.exponential, 40)
# From 0 to a fourth operand, inclusive.
INTEGER = _define("uniform_integer", numpy_random.integer, UINT64, 50, UINT64)

DRAWS = frozenset([*UNIFORM.values(), *NORMAL.values(), *EXPONENTIAL.values(), INTEGER])
