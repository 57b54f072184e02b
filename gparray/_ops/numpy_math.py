"""The records of the elementwise operations that NumPy has and the standard lacks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from gparray._core import dtypes
from gparray._core.promotion import OperandType, common_dtype, promote
from gparray._ops import elementwise, rules
from gparray._ops.derivatives import zero
from gparray._ops.elementwise import define
from gparray._ops.rules import Promoting, Signature


@dataclass(frozen=True, eq=False)
class _Lifting:
    """Like ``floating``, but integers become the narrowest floats that hold them, as in NumPy."""

    floating: Promoting

    def __call__(self, name: str, types: Sequence[OperandType]) -> Signature:
        dtype = common_dtype(types)
        if dtype in dtypes.EXACT:
            # int8 and uint8 each fit float16, though they promote to int16.
            strong = [each for each in types if not isinstance(each, type)]
            given = [each for each in dtypes.INTEGRAL if each in strong] or [dtype]
            types = [common_dtype(promote(each, dtypes.FLOAT16) for each in given)] * len(types)
        return self.floating(name, types)


TO_FLOAT = _Lifting(rules.FLOATING)
TO_REAL_FLOAT = _Lifting(rules.REAL_FLOATING)
_IN_DOUBLE = {dtype: promote(dtype, dtypes.FLOAT64) for dtype in dtypes.ANY}
_INTEGERS = Promoting(dtypes.INTEGRAL, "integer input")
_COUNT = replace(rules.SHIFT, result=lambda _: dtypes.UINT8)


def _exponent_rule(name: str, types: Sequence[OperandType]) -> Signature:
    return Signature((dtypes.widened(TO_REAL_FLOAT(name, types).output),), dtypes.INT32)


def _ldexp_rule(name: str, types: Sequence[OperandType]) -> Signature:
    mantissa, exponent = types
    if promote(common_dtype([exponent]), dtypes.INT64) != dtypes.INT64:
        raise TypeError(f"{name} needs exponents that int64 holds, not {common_dtype([exponent])}")
    # Beside an array of integers, NumPy gives a Python integer the narrowest float.
    is_weak = mantissa is int and exponent in dtypes.INTEGRAL
    dtype = dtypes.FLOAT16 if is_weak else TO_REAL_FLOAT(name, [mantissa]).output
    return Signature((dtype, dtypes.INT64), dtype)


# The standard's operations under other dtype rules
FABS = replace(elementwise.ABS, rule=TO_REAL_FLOAT)
RINT = replace(elementwise.ROUND, rule=TO_FLOAT)
CONJUGATE = replace(elementwise.CONJ, rule=rules.POWER)
FLOAT_POWER = replace(elementwise.POW, rule=Promoting(dtypes.ANY, "numbers", _IN_DOUBLE))

CBRT = define(
    "cbrt",
    1,
    TO_REAL_FLOAT,
    header="elementary",
    code_size=60,
    derivative=(lambda xp, g, y: g / (3 * y * y),),
)
REAL_EXP2 = define(
    "real_exp2",
    1,
    TO_REAL_FLOAT,
    header="elementary",
    code_size=30,
    derivative=(lambda xp, g, y: g * (math.log(2) * y),),
)
FMOD = define(
    "fmod",
    2,
    rules.FLOOR_DIVISION,
    header="exact",
    code_size=60,
    derivative=(lambda xp, g: g, lambda xp, g, x1, x2, y: -g * xp.round((x1 - y) / x2)),
)
GCD = define("gcd", 2, _INTEGERS, header="exact", code_size=120)
LCM = define("lcm", 2, _INTEGERS, header="exact", code_size=150)
BITWISE_COUNT = define("bitwise_count", 1, _COUNT, header="exact")
LDEXP = define(
    "ldexp",
    2,
    _ldexp_rule,
    header="exact",
    code_size=30,
    derivative=(lambda xp, g, x2: xp.ldexp(g, x2), zero),
)
FREXP_MANTISSA = define(
    "frexp_mantissa",
    1,
    TO_REAL_FLOAT,
    header="exact",
    code_size=10,
    derivative=(lambda xp, g, x: xp.ldexp(g, -xp.frexp(x)[1]),),
)
FREXP_EXPONENT = define("frexp_exponent", 1, _exponent_rule, header="exact", code_size=10)
