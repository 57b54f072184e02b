"""Maps each elementwise operation and each reduction to the NumPy code that computes it."""

from collections.abc import Callable
from functools import cache, partial
from typing import TypeAlias

import numpy as np

from gparray._backends.cpu.kernels import complex as complex_kernels
from gparray._backends.cpu.kernels import (
    indirect,
    numpy_math,
    random,
    real,
    reductions,
    rejection,
    special,
)
from gparray._core import dtypes
from gparray._core.casting import cast, cast_into
from gparray._core.dtypes import DType, HostArray
from gparray._ops.elementwise import BY_NAME

# Called as ``function(*operands, out=result)``.
BlockFunction: TypeAlias = Callable[..., object]

_FROM_SCIPY = (
    *("erfc", "logit", "xlogy", "xlog1py", "entr", "rel_entr", "ndtr", "log_ndtr", "ndtri", "psi"),
    *("betainc", "betaincc", "fdtr", "fdtrc", "fdtri", "stdtr"),
)

FUNCTIONS: dict[str, BlockFunction] = {
    "astype": cast_into,
    "copy": real.copy,
    "positive": real.copy,
    "where": real.where,
    "ramp": real.ramp,
    "keep_lower": real.keep_lower,
    "locate": indirect.locate,
    "gather": indirect.gather,
    "scatter": indirect.scatter,
    "search_left": partial(indirect.search, "left"),
    "search_right": partial(indirect.search, "right"),
    "divide_parts": np.divide,
    "squared_magnitude": reductions.squared_magnitude,
    "sort_key": real.sort_key,
    "binade": real.binade,
    "abs": np.absolute,
    "negative": np.negative,
    "sign": np.sign,
    "signbit": np.signbit,
    "copysign": np.copysign,
    "conj": real.copy,
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "floor_divide": real.floor_divide,
    "remainder": np.remainder,
    "square": np.square,
    "reciprocal": np.reciprocal,
    "nextafter": real.nextafter,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": np.rint,
    "round_to_fraction": real.round_to_fraction,
    "round_to_multiple": real.round_to_multiple,
    "equal": np.equal,
    "not_equal": np.not_equal,
    "less": np.less,
    "less_equal": np.less_equal,
    "greater": np.greater,
    "greater_equal": np.greater_equal,
    "maximum": real.maximum,
    "minimum": real.minimum,
    "clip": real.clip,
    "isnan": np.isnan,
    "isinf": np.isinf,
    "isfinite": np.isfinite,
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
    "bitwise_invert": np.invert,
    "bitwise_left_shift": np.left_shift,
    "bitwise_right_shift": np.right_shift,
    "logical_and": np.logical_and,
    "logical_or": np.logical_or,
    "logical_xor": np.logical_xor,
    "logical_not": np.logical_not,
    "pow": real.power,
    "sqrt": np.sqrt,
    "rsqrt": real.rsqrt,
    "hypot": np.hypot,
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "log2": np.log2,
    "log10": np.log10,
    "logaddexp": np.logaddexp,
    "erf": real.erf,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "atan2": np.arctan2,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    **numpy_math.FUNCTIONS,
    "erfinv": special.erfinv,
    "expit": special.expit,
    "gammaln": special.gammaln,
    "betaincinv": special.betaincinv,
    "stdtrit": special.stdtrit,
    **{name: partial(special.in_float64, name) for name in _FROM_SCIPY},
    **dict.fromkeys(("uniform_float32", "uniform_float64"), random.uniform),
    **dict.fromkeys(("normal_float32", "normal_float64"), random.normal),
    **dict.fromkeys(("exponential_float32", "exponential_float64"), random.exponential),
    "uniform_integer": random.integer,
    "gamma_sample": rejection.gamma,
    "von_mises_sample": rejection.von_mises,
    "poisson_sample": rejection.poisson,
    "binomial_sample": rejection.binomial,
    "hypergeometric_sample": rejection.hypergeometric,
    "zipf_sample": rejection.zipf,
}
# These replace the entry in FUNCTIONS when the first operand is complex.
FOR_COMPLEX: dict[str, BlockFunction] = {
    "divide_parts": complex_kernels.by_parts(np.divide),
    "sign": complex_kernels.sign,
    "conj": np.conjugate,
    "reciprocal": complex_kernels.reciprocal,
    "round": complex_kernels.by_parts(np.rint),
    "round_to_fraction": complex_kernels.by_parts(real.round_to_fraction),
    "round_to_multiple": complex_kernels.by_parts(real.round_to_multiple),
    "pow": complex_kernels.power,
    "expm1": complex_kernels.expm1,
    "log1p": complex_kernels.log1p,
    "tan": complex_kernels.tan,
    "tanh": complex_kernels.tanh,
}
# These replace it when the first operand is an integer or a bool.
FOR_INTEGERS: dict[str, BlockFunction] = {
    "signbit": real.is_negative,
    "floor": real.copy,
    "ceil": real.copy,
    "trunc": real.copy,
    "round": real.copy,
}

REDUCERS: dict[str, reductions.Reducer] = {
    "sum": reductions.Repeated(reductions.total),
    "prod": reductions.Repeated(reductions.product),
    "max": reductions.Repeated(partial(reductions.extreme, np.maximum)),
    "min": reductions.Repeated(partial(reductions.extreme, np.minimum)),
    "argmax": reductions.PlaceOfExtreme(np.ndarray.argmax),
    "argmin": reductions.PlaceOfExtreme(np.ndarray.argmin),
    "spread": reductions.Spread(),
}
# A scan is its ufunc's ``accumulate``.
SCANS: dict[str, np.ufunc] = {"cumulative_sum": np.add, "cumulative_prod": np.multiply}

# On integers, float32 and float64 these are exact or correctly rounded, so all of NumPy's loops
# agree. Complex products are not: only some of their loops use fused multiply-add.
_CORRECTLY_ROUNDED = frozenset(
    {"add", "subtract", "multiply", "divide", "square", "sqrt", "maximum", "minimum", "clip"}
    | {"equal", "not_equal", "less", "less_equal", "greater", "greater_equal"}
    | {"bitwise_and", "bitwise_or", "bitwise_xor", "astype"}
)
_PLAIN_DTYPES = dtypes.INTEGRAL | {dtypes.FLOAT32, dtypes.FLOAT64}


def block_function(operation: str, dtype: DType) -> BlockFunction:
    """Chooses the function for an operation whose first operand has this dtype.

    Operations of several operands must have had their narrow floats widened already.
    """
    function = FUNCTIONS[operation]
    if dtype in dtypes.NARROW and BY_NAME[operation].widens:
        return _tabulated(operation, dtype)
    if dtype in dtypes.COMPLEX:
        return FOR_COMPLEX.get(operation, function)
    if dtype in dtypes.EXACT:
        return FOR_INTEGERS.get(operation, function)
    return function


def takes_any_layout(operation: str, dtype: DType, result: DType) -> bool:
    """Whether the function accepts strided and broadcast arrays, and gives the same bits for them.

    Such a function also accepts ``out`` as its last positional argument.
    """
    if operation in ("copy", "where"):
        return True
    is_plain = dtype in _PLAIN_DTYPES and result not in dtypes.NARROW
    return is_plain and operation in _CORRECTLY_ROUNDED


@cache
def _tabulated(operation: str, dtype: DType) -> BlockFunction:
    """Tabulates a unary function over all values of a narrow float, which beats two casts."""
    bits = np.dtype(f"u{dtype.itemsize}")
    inputs = cast(np.arange(256**dtype.itemsize, dtype=bits).view(dtype), dtypes.FLOAT32)
    results = np.empty_like(inputs)
    with np.errstate(all="ignore"):
        FUNCTIONS[operation](inputs, out=results)
    table = cast(results, dtype)

    def look_up(x: HostArray, out: HostArray) -> None:
        table.take(x.view(bits), out=out, mode="wrap")  # The default mode would buffer `out`.

    return look_up
