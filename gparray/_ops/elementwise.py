"""The records of the elementwise operations."""

from dataclasses import dataclass, replace

from gparray._core import dtypes
from gparray._ops import rules
from gparray._ops.derivatives import Derivative
from gparray._ops.derivatives import elementary as slopes


@dataclass(frozen=True, eq=False, slots=True)
class Elementwise:
    """Describes an elementwise operation. Each backend finds its implementation by ``name``.

    On the GPU that is ``gp::<name>`` in ``kernels/<header>.cuh``, and on the cpu device an entry
    in ``_backends/cpu/functions.py``.
    """

    name: str
    arity: int
    rule: rules.Rule
    header: str = "arithmetic"
    # The header for complex operands, if it is a different one.
    complex_header: str | None = None
    # Whether narrow floats are converted to float32 first. If not, it acts on their bits.
    widens: bool = True
    # Roughly how many GPU instructions each use adds to a kernel, in float32.
    code_size: int = 1
    derivative: Derivative = None


class OwnName(str):
    """A name that carries its record, which thus lives only as long as Programs that use it."""

    record: Elementwise


class _Records(dict[str, Elementwise]):
    def __missing__(self, name: str) -> Elementwise:
        if isinstance(name, OwnName):
            return name.record
        raise KeyError(name)


BY_NAME = _Records()
_COMPLEX = "complex_elementary"


def define(
    name: str,
    arity: int,
    rule: rules.Rule,
    *,
    header: str = "arithmetic",
    complex_header: str | None = None,
    widens: bool = True,
    code_size: int = 1,
    derivative: Derivative = None,
) -> Elementwise:
    """Creates a record and registers it in ``BY_NAME``."""
    record = Elementwise(name, arity, rule, header, complex_header, widens, code_size, derivative)
    BY_NAME[name] = record
    return record


def _elementary(
    name: str,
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
        header="elementary",
        complex_header=_COMPLEX,
        code_size=code_size,
        derivative=derivative,
    )


def _indirect(name: str, arity: int, *, result_from: int, code_size: int) -> Elementwise:
    rule = rules.as_given(result_from)
    return define(name, arity, rule, header="indirect", widens=False, code_size=code_size)


# Copies, casts and selection
ASTYPE = define("astype", 1, rules.ANY, header="cast", widens=False, derivative=slopes.IDENTITY)
CAST_TO = {dtype: replace(ASTYPE, rule=rules.casting_to(dtype)) for dtype in dtypes.ALL_DTYPES}
COPY = define("copy", 1, rules.ANY, header="cast", widens=False, derivative=slopes.IDENTITY)
POSITIVE = define(
    "positive", 1, rules.NUMERIC, header="cast", widens=False, derivative=slopes.IDENTITY
)
WHERE = define("where", 3, rules.selection, header="cast", widens=False, derivative=slopes.WHERE)


def copy_or_cast(source: dtypes.DType, target: dtypes.DType) -> Elementwise:
    return COPY if source == target else CAST_TO[target]


# Creation
RAMP = define("ramp", 3, rules.ANY)
KEEP_LOWER = define("keep_lower", 3, rules.as_given(2), widens=False, derivative=slopes.KEEP_LOWER)

# Indexing and searching. The first operand is a table: memory that is addressed by offset.
LOCATE = _indirect("locate", 4, result_from=2, code_size=8)
GATHER = _indirect("gather", 2, result_from=0, code_size=20)
SCATTER = _indirect("scatter", 4, result_from=3, code_size=4)
SEARCH_LEFT = _indirect("search_left", 3, result_from=1, code_size=300)
SEARCH_RIGHT = _indirect("search_right", 3, result_from=1, code_size=300)

# Building blocks of means, norms, sorts and decompositions
DIVIDE_PARTS = define("divide_parts", 2, rules.scaling, code_size=20, derivative=slopes.DIVIDE)
SQUARED_MAGNITUDE = define(
    "squared_magnitude", 1, rules.FLOATING_MAGNITUDE, derivative=slopes.SQUARE
)
SORT_KEY = define("sort_key", 1, rules.REAL_FLOATING, derivative=slopes.IDENTITY)
BINADE = define("binade", 1, rules.FLOATING_MAGNITUDE, derivative=slopes.FLAT)

# Signs
ABS = define(
    "abs", 1, rules.MAGNITUDE, complex_header=_COMPLEX, widens=False, derivative=slopes.ABS
)
NEGATIVE = define("negative", 1, rules.NUMERIC, widens=False, derivative=slopes.NEGATIVE)
SIGN = define("sign", 1, rules.NUMERIC, complex_header=_COMPLEX, derivative=slopes.FLAT)
SIGNBIT = define("signbit", 1, rules.REAL_PREDICATE, widens=False)
COPYSIGN = define("copysign", 2, rules.REAL_FLOATING, widens=False, derivative=slopes.COPYSIGN)
CONJ = define("conj", 1, rules.ANY, widens=False, derivative=slopes.IDENTITY)

# Arithmetic
ADD = define("add", 2, rules.ANY, derivative=slopes.ADD)
SUBTRACT = define("subtract", 2, rules.NUMERIC, derivative=slopes.SUBTRACT)
MULTIPLY = define("multiply", 2, rules.ANY, derivative=slopes.MULTIPLY)
DIVIDE = define("divide", 2, rules.DIVISION, code_size=20, derivative=slopes.DIVIDE)
FLOOR_DIVIDE = define(
    "floor_divide", 2, rules.FLOOR_DIVISION, code_size=60, derivative=slopes.FLOOR_DIVIDE
)
REMAINDER = define("remainder", 2, rules.FLOOR_DIVISION, code_size=60, derivative=slopes.REMAINDER)
SQUARE = define("square", 1, rules.POWER, derivative=slopes.SQUARE)
RECIPROCAL = define("reciprocal", 1, rules.RECIPROCAL, code_size=20, derivative=slopes.RECIPROCAL)
NEXTAFTER = define(
    "nextafter", 2, rules.REAL_FLOATING, widens=False, code_size=60, derivative=slopes.NEXTAFTER
)

# Rounding
FLOOR = define("floor", 1, rules.ORDERED, derivative=slopes.FLAT)
CEIL = define("ceil", 1, rules.ORDERED, derivative=slopes.FLAT)
TRUNC = define("trunc", 1, rules.ORDERED, derivative=slopes.FLAT)
ROUND = define("round", 1, rules.ANY, derivative=slopes.FLAT)
ROUND_TO_FRACTION, ROUND_TO_MULTIPLE = (
    define(name, 2, rules.as_given(0), code_size=40, derivative=slopes.ROUND_TO_SCALE)
    for name in ("round_to_fraction", "round_to_multiple")
)

# Comparison
EQUAL = define("equal", 2, rules.EQUALITY)
NOT_EQUAL = define("not_equal", 2, rules.EQUALITY)
LESS = define("less", 2, rules.ORDERING)
LESS_EQUAL = define("less_equal", 2, rules.ORDERING)
GREATER = define("greater", 2, rules.ORDERING)
GREATER_EQUAL = define("greater_equal", 2, rules.ORDERING)
MAXIMUM = define("maximum", 2, rules.ANY, derivative=slopes.MAXIMUM)
MINIMUM = define("minimum", 2, rules.ANY, derivative=slopes.MINIMUM)
CLIP = define("clip", 3, rules.ANY, derivative=slopes.CLIP)
ISNAN = define("isnan", 1, rules.PREDICATE, widens=False)
ISINF = define("isinf", 1, rules.PREDICATE, widens=False)
ISFINITE = define("isfinite", 1, rules.PREDICATE, widens=False)

# Bits and logic
BITWISE_AND = define("bitwise_and", 2, rules.BITWISE)
BITWISE_OR = define("bitwise_or", 2, rules.BITWISE)
BITWISE_XOR = define("bitwise_xor", 2, rules.BITWISE)
BITWISE_INVERT = define("bitwise_invert", 1, rules.BITWISE)
BITWISE_LEFT_SHIFT = define("bitwise_left_shift", 2, rules.SHIFT)
BITWISE_RIGHT_SHIFT = define("bitwise_right_shift", 2, rules.SHIFT)
LOGICAL_AND = define("logical_and", 2, rules.LOGICAL)
LOGICAL_OR = define("logical_or", 2, rules.LOGICAL)
LOGICAL_XOR = define("logical_xor", 2, rules.LOGICAL)
LOGICAL_NOT = define("logical_not", 1, rules.PREDICATE, header="cast", widens=False)

# Powers and logarithms
POW = _elementary("pow", arity=2, rule=rules.POWER, code_size=60, derivative=slopes.POW)
SQRT = _elementary("sqrt", derivative=slopes.SQRT)
RSQRT = _elementary("rsqrt", derivative=slopes.RSQRT)
HYPOT = _elementary(
    "hypot", arity=2, rule=rules.REAL_FLOATING, code_size=60, derivative=slopes.HYPOT
)
EXP = _elementary("exp", derivative=slopes.EXP)
EXPM1 = _elementary("expm1", code_size=60, derivative=slopes.EXPM1)
LOG = _elementary("log", derivative=slopes.LOG)
LOG1P = _elementary("log1p", code_size=60, derivative=slopes.LOG1P)
LOG2 = _elementary("log2", code_size=60, derivative=slopes.LOG2)
LOG10 = _elementary("log10", code_size=60, derivative=slopes.LOG10)
LOGADDEXP = _elementary(
    "logaddexp", arity=2, rule=rules.REAL_FLOATING, code_size=120, derivative=slopes.LOGADDEXP
)
ERF = _elementary("erf", rule=rules.REAL_FLOATING, derivative=slopes.ERF)
# The same functions for norms and standard deviations, which need another derivative at 0.
NORM_SQRT = replace(SQRT, derivative=slopes.NORM_SQRT)
NORM_POW = replace(POW, derivative=slopes.NORM_POW)

# Trigonometric and hyperbolic functions
SIN = _elementary("sin", code_size=60, derivative=slopes.SIN)
COS = _elementary("cos", code_size=60, derivative=slopes.COS)
TAN = _elementary("tan", derivative=slopes.TAN)
ASIN = _elementary("asin", derivative=slopes.ASIN)
ACOS = _elementary("acos", derivative=slopes.ACOS)
ATAN = _elementary("atan", derivative=slopes.ATAN)
ATAN2 = _elementary("atan2", arity=2, rule=rules.REAL_FLOATING, derivative=slopes.ATAN2)
SINH = _elementary("sinh", code_size=60, derivative=slopes.SINH)
COSH = _elementary("cosh", derivative=slopes.COSH)
TANH = _elementary("tanh", derivative=slopes.TANH)
ASINH = _elementary("asinh", code_size=60, derivative=slopes.ASINH)
ACOSH = _elementary("acosh", code_size=60, derivative=slopes.ACOSH)
ATANH = _elementary("atanh", code_size=60, derivative=slopes.ATANH)
