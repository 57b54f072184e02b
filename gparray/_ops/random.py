"""The records of the random samples.

A sample is a pure function of the generator's key, the number of the call, and the element's index.
"""

from gparray._core.dtypes import FLOAT32, FLOAT64, INT64, UINT64, DType
from gparray._ops.elementwise import Elementwise, define
from gparray._ops.rules import Signature


def _define(name: str, dtype: DType, code_size: int, *further: DType) -> Elementwise:
    signature = Signature((UINT64, UINT64, INT64, *further), dtype)
    return define(
        name, 3 + len(further), lambda *_: signature, header="random", code_size=code_size
    )


def _by_dtype(name: str, code_size: int) -> dict[DType, Elementwise]:
    return {dtype: _define(f"{name}_{dtype}", dtype, code_size) for dtype in (FLOAT32, FLOAT64)}


UNIFORM = _by_dtype("uniform", 16)
NORMAL = _by_dtype("normal", 36)
EXPONENTIAL = _by_dtype("exponential", 40)
# An integer from 0 to the fourth operand, inclusive.
INTEGER = _define("uniform_integer", UINT64, 50, UINT64)

DRAWS = frozenset([*UNIFORM.values(), *NORMAL.values(), *EXPONENTIAL.values(), INTEGER])
