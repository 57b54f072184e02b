"""The records of the random samples.

A sample is a pure function of the generator's key, the number of the call, and the element's index.
"""

from gparray._core.dtypes import FLOAT32, FLOAT64, INT64, UINT64, DType
from gparray._ops.elementwise import Elementwise, define
from gparray._ops.rules import Signature


def _define(
    name: str, dtype: DType, code_size: int, *further: DType, header: str = "random"
) -> Elementwise:
    signature = Signature((UINT64, UINT64, INT64, *further), dtype)
    return define(name, 3 + len(further), lambda *_: signature, header=header, code_size=code_size)


def _by_rejection(name: str, dtype: DType, *parameters: DType) -> Elementwise:
    """These loop, and their large code size gives each GPU thread a single element."""
    header = "random_discrete" if dtype == INT64 else "random_continuous"
    return _define(f"{name}_sample", dtype, 2048, *parameters, header=header)


def _by_dtype(name: str, code_size: int) -> dict[DType, Elementwise]:
    return {dtype: _define(f"{name}_{dtype}", dtype, code_size) for dtype in (FLOAT32, FLOAT64)}


UNIFORM = _by_dtype("uniform", 16)
NORMAL = _by_dtype("normal", 36)
EXPONENTIAL = _by_dtype("exponential", 40)
# An integer from 0 to the fourth operand, inclusive.
INTEGER = _define("uniform_integer", UINT64, 50, UINT64)

# The samples that cost less to draw again than to store.
DRAWS = frozenset([*UNIFORM.values(), *NORMAL.values(), *EXPONENTIAL.values(), INTEGER])

# The further operands are NumPy's parameters. A gamma sample's shape is at least 1.
GAMMA = _by_rejection("gamma", FLOAT64, FLOAT64)
VON_MISES = _by_rejection("von_mises", FLOAT64, FLOAT64)
POISSON = _by_rejection("poisson", INT64, FLOAT64)
BINOMIAL = _by_rejection("binomial", INT64, INT64, FLOAT64)
HYPERGEOMETRIC = _by_rejection("hypergeometric", INT64, INT64, INT64, INT64)
ZIPF = _by_rejection("zipf", INT64, FLOAT64)
