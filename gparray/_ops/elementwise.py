"""The elementwise operations."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np

from gparray._core import dtypes
from gparray._core.casting import cast_into
from gparray._ops import numpy_complex, numpy_indirect, numpy_real, numpy_reductions, rules
from gparray._ops.derivatives import Derivative
from gparray._ops.derivatives import elementary as slopes

BlockFunction: TypeAlias = Callable[..., object]


@dataclass(frozen=True, eq=False, slots=True)
class Elementwise:
    """An operation. On the GPU it is the function ``gp::<name>`` in ``kernels/<header>.cuh``."""

    name: str
    arity: int
    rule: rules.Rule
    numpy: BlockFunction
    # For complex operands, where they differ.
    numpy_complex: BlockFunction | None = None
    complex_header: str | None = None
    # For integer and bool operands, where they differ.
    numpy_exact: BlockFunction | None = None
    header: str = "arithmetic"
    # False for operations that act on a narrow float's bits, not on its value in float32.
    widens: bool = True
    # Roughly how many GPU instructions each use adds to a kernel, in float32.
    code_size: int = 1
    derivative: Derivative = None


BY_NAME: dict[str, Elementwise] = {}


def define(
    name: str,
    arity: int,
    rule: rules.Rule,
    numpy: BlockFunction,
    complex: BlockFunction | None = None,
    *,
    exact: BlockFunction | None = None,
    header: str = "arithmetic",
    complex_header: str | None = None,
    widens: bool = True,
    code_size: int = 1,
    derivative: Derivative = None,
) -> Elementwise:
    record = Elementwise(
        name,
        arity,
        rule,
        numpy,
        complex,
        complex_header,
        exact,
        header,
        widens,
        code_size,
        derivative,
    )
    BY_NAME[name] = record
    return record


def _elementary(
    name: str,
    numpy: BlockFunction,
    complex: BlockFunction | None = None,
    *,
    arity: int = 1,
    rule: rules.Rule = rules.FLOATING,
    code_size: int = 30,
    derivative: Derivative,
) -> Elementwise:
    return define(
        name,
        arity,
        rule,
        numpy,
        complex,
        header="elementary",
        complex_header=_COMPLEX,
        code_size=code_size,
        derivative=derivative,
    )


def _indirect(
    name: str, arity: int, numpy: BlockFunction, *, result_from: int, code_size: int
) -> Elementwise:
    rule = rules.as_given(result_from)
    return define(name, arity, rule, numpy, header="indirect", widens=False, code_size=code_size)


_COMPLEX = "complex_elementary"

# Moving values
ASTYPE = define(
    "astype", 1, rules.ANY, cast_into, header="cast", widens=False, derivative=slopes.IDENTITY
)
CAST_TO = {dtype: replace(ASTYPE, rule=rules.casting_to(dtype)) for dtype in dtypes.ALL_DTYPES}
COPY = define(
    "copy", 1, rules.ANY, numpy_real.copy, header="cast", widens=False, derivative=slopes.IDENTITY
)
POSITIVE = define(
    "positive",
    1,
    rules.NUMERIC,
    numpy_real.copy,
    header="cast",
    widens=False,
    derivative=slopes.IDENTITY,
)
WHERE = define(
    "where",
    3,
    rules.selection,
    numpy_real.where,
    header="cast",
    widens=False,
    derivative=slopes.WHERE,
)


def copy_or_cast(source: dtypes.DType, target: dtypes.DType) -> Elementwise:
    return COPY if source == target else CAST_TO[target]


# Creation
RAMP = define("ramp", 3, rules.ANY, numpy_real.ramp)
KEEP_LOWER = define(
    "keep_lower",
    3,
    rules.as_given(2),
    numpy_real.keep_lower,
    widens=False,
    derivative=slopes.KEEP_LOWER,
)

# Tables, which come first among the operands
LOCATE = _indirect("locate", 4, numpy_indirect.locate, result_from=2, code_size=8)
GATHER = _indirect("gather", 2, numpy_indirect.gather, result_from=0, code_size=20)
SCATTER = _indirect("scatter", 4, numpy_indirect.scatter, result_from=3, code_size=4)
SEARCH_LEFT, SEARCH_RIGHT = (
    _indirect(
        f"search_{side}", 3, partial(numpy_indirect.search, side), result_from=1, code_size=300
    )
    for side in ("left", "right")
)

# Parts of means, norms, sorts and decompositions
DIVIDE_PARTS = define(
    "divide_parts",
    2,
    rules.scaling,
    np.divide,
    numpy_complex.by_parts(np.divide),
    code_size=20,
    derivative=slopes.DIVIDE,
)
SQUARED_MAGNITUDE = define(
    "squared_magnitude",
    1,
    rules.FLOATING_MAGNITUDE,
    numpy_reductions.squared_magnitude,
    derivative=slopes.SQUARE,
)
SORT_KEY = define(
    "sort_key", 1, rules.REAL_FLOATING, numpy_real.sort_key, derivative=slopes.IDENTITY
)
BINADE = define("binade", 1, rules.FLOATING_MAGNITUDE, numpy_real.binade, derivative=slopes.FLAT)

# Signs
ABS = define(
    "abs",
    1,
    rules.MAGNITUDE,
    np.absolute,
    complex_header=_COMPLEX,
    widens=False,
    derivative=slopes.ABS,
)
NEGATIVE = define(
    "negative", 1, rules.NUMERIC, np.negative, widens=False, derivative=slopes.NEGATIVE
)
SIGN = define(
    "sign",
    1,
    rules.NUMERIC,
    np.sign,
    numpy_complex.sign,
    complex_header=_COMPLEX,
    derivative=slopes.FLAT,
)
SIGNBIT = define(
    "signbit", 1, rules.REAL_PREDICATE, np.signbit, exact=numpy_real.is_negative, widens=False
)
COPYSIGN = define(
    "copysign", 2, rules.REAL_FLOATING, np.copysign, widens=False, derivative=slopes.COPYSIGN
)
CONJ = define(
    "conj", 1, rules.ANY, numpy_real.copy, np.conjugate, widens=False, derivative=slopes.IDENTITY
)

# Arithmetic
ADD = define("add", 2, rules.ANY, np.add, derivative=slopes.ADD)
SUBTRACT = define("subtract", 2, rules.NUMERIC, np.subtract, derivative=slopes.SUBTRACT)
MULTIPLY = define("multiply", 2, rules.ANY, np.multiply, derivative=slopes.MULTIPLY)
DIVIDE = define("divide", 2, rules.DIVISION, np.divide, code_size=20, derivative=slopes.DIVIDE)
FLOOR_DIVIDE = define(
    "floor_divide",
    2,
    rules.FLOOR_DIVISION,
    numpy_real.floor_divide,
    code_size=60,
    derivative=slopes.FLOOR_DIVIDE,
)
REMAINDER = define(
    "remainder", 2, rules.FLOOR_DIVISION, np.remainder, code_size=60, derivative=slopes.REMAINDER
)
SQUARE = define("square", 1, rules.POWER, np.square, derivative=slopes.SQUARE)
RECIPROCAL = define(
    "reciprocal",
    1,
    rules.RECIPROCAL,
    np.reciprocal,
    numpy_complex.reciprocal,
    code_size=20,
    derivative=slopes.RECIPROCAL,
)
NEXTAFTER = define(
    "nextafter",
    2,
    rules.REAL_FLOATING,
    numpy_real.nextafter,
    widens=False,
    code_size=60,
    derivative=slopes.NEXTAFTER,
)

# Rounding
FLOOR = define("floor", 1, rules.ORDERED, np.floor, exact=numpy_real.copy, derivative=slopes.FLAT)
CEIL = define("ceil", 1, rules.ORDERED, np.ceil, exact=numpy_real.copy, derivative=slopes.FLAT)
TRUNC = define("trunc", 1, rules.ORDERED, np.trunc, exact=numpy_real.copy, derivative=slopes.FLAT)
ROUND = define(
    "round",
    1,
    rules.ANY,
    np.rint,
    numpy_complex.by_parts(np.rint),
    exact=numpy_real.copy,
    derivative=slopes.FLAT,
)
ROUND_TO_FRACTION, ROUND_TO_MULTIPLE = (
    define(
        function.__name__,
        2,
        rules.as_given(0),
        function,
        numpy_complex.by_parts(function),
        code_size=40,
        derivative=slopes.ROUND_TO_SCALE,
    )
    for function in (numpy_real.round_to_fraction, numpy_real.round_to_multiple)
)

# Comparison
EQUAL = define("equal", 2, rules.EQUALITY, np.equal)
NOT_EQUAL = define("not_equal", 2, rules.EQUALITY, np.not_equal)
LESS = define("less", 2, rules.ORDERING, np.less)
LESS_EQUAL = define("less_equal", 2, rules.ORDERING, np.less_equal)
GREATER = define("greater", 2, rules.ORDERING, np.greater)
GREATER_EQUAL = define("greater_equal", 2, rules.ORDERING, np.greater_equal)
MAXIMUM = define("maximum", 2, rules.ORDERED, numpy_real.maximum, derivative=slopes.MAXIMUM)
MINIMUM = define("minimum", 2, rules.ORDERED, numpy_real.minimum, derivative=slopes.MINIMUM)
CLIP = define("clip", 3, rules.ORDERED, numpy_real.clip, derivative=slopes.CLIP)
ISNAN = define("isnan", 1, rules.PREDICATE, np.isnan, widens=False)
ISINF = define("isinf", 1, rules.PREDICATE, np.isinf, widens=False)
ISFINITE = define("isfinite", 1, rules.PREDICATE, np.isfinite, widens=False)

# Bits and logic
BITWISE_AND = define("bitwise_and", 2, rules.BITWISE, np.bitwise_and)
BITWISE_OR = define("bitwise_or", 2, rules.BITWISE, np.bitwise_or)
BITWISE_XOR = define("bitwise_xor", 2, rules.BITWISE, np.bitwise_xor)
BITWISE_INVERT = define("bitwise_invert", 1, rules.BITWISE, np.invert)
BITWISE_LEFT_SHIFT = define("bitwise_left_shift", 2, rules.SHIFT, np.left_shift)
BITWISE_RIGHT_SHIFT = define("bitwise_right_shift", 2, rules.SHIFT, np.right_shift)
LOGICAL_AND = define("logical_and", 2, rules.LOGICAL, np.logical_and)
LOGICAL_OR = define("logical_or", 2, rules.LOGICAL, np.logical_or)
LOGICAL_XOR = define("logical_xor", 2, rules.LOGICAL, np.logical_xor)
LOGICAL_NOT = define("logical_not", 1, rules.PREDICATE, np.logical_not, header="cast", widens=False)

# Powers and logarithms
POW = _elementary(
    "pow",
    numpy_real.power,
    numpy_complex.power,
    arity=2,
    rule=rules.POWER,
    code_size=60,
    derivative=slopes.POW,
)
SQRT = _elementary("sqrt", np.sqrt, derivative=slopes.SQRT)
RSQRT = _elementary("rsqrt", numpy_real.rsqrt, derivative=slopes.RSQRT)
HYPOT = _elementary(
    "hypot", np.hypot, arity=2, rule=rules.REAL_FLOATING, code_size=60, derivative=slopes.HYPOT
)
EXP = _elementary("exp", np.exp, derivative=slopes.EXP)
EXPM1 = _elementary("expm1", np.expm1, numpy_complex.expm1, code_size=60, derivative=slopes.EXPM1)
LOG = _elementary("log", np.log, derivative=slopes.LOG)
LOG1P = _elementary("log1p", np.log1p, numpy_complex.log1p, code_size=60, derivative=slopes.LOG1P)
LOG2 = _elementary("log2", np.log2, code_size=60, derivative=slopes.LOG2)
LOG10 = _elementary("log10", np.log10, code_size=60, derivative=slopes.LOG10)
LOGADDEXP = _elementary(
    "logaddexp",
    np.logaddexp,
    arity=2,
    rule=rules.REAL_FLOATING,
    code_size=120,
    derivative=slopes.LOGADDEXP,
)
ERF = _elementary("erf", numpy_real.erf, rule=rules.REAL_FLOATING, derivative=slopes.ERF)
# For norms and deviations, whose derivatives differ at 0.
NORM_SQRT = replace(SQRT, derivative=slopes.NORM_SQRT)
NORM_POW = replace(POW, derivative=slopes.NORM_POW)

# Trigonometric and hyperbolic functions
SIN = _elementary("sin", np.sin, code_size=60, derivative=slopes.SIN)
COS = _elementary("cos", np.cos, code_size=60, derivative=slopes.COS)
TAN = _elementary("tan", np.tan, numpy_complex.tan, derivative=slopes.TAN)
ASIN = _elementary("asin", np.arcsin, derivative=slopes.ASIN)
ACOS = _elementary("acos", np.arccos, derivative=slopes.ACOS)
ATAN = _elementary("atan", np.arctan, derivative=slopes.ATAN)
ATAN2 = _elementary("atan2", np.arctan2, arity=2, rule=rules.REAL_FLOATING, derivative=slopes.ATAN2)
SINH = _elementary("sinh", np.sinh, code_size=60, derivative=slopes.SINH)
COSH = _elementary("cosh", np.cosh, derivative=slopes.COSH)
TANH = _elementary("tanh", np.tanh, numpy_complex.tanh, derivative=slopes.TANH)
ASINH = _elementary("asinh", np.arcsinh, code_size=60, derivative=slopes.ASINH)
ACOSH = _elementary("acosh", np.arccosh, code_size=60, derivative=slopes.ACOSH)
ATANH = _elementary("atanh", np.arctanh, code_size=60, derivative=slopes.ATANH)
