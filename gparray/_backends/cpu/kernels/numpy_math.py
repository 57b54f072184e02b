"""The NumPy code for the operations in ``_ops/numpy_math.py``."""

from collections.abc import Callable

import numpy as np

from gparray._core.dtypes import HostArray
from gparray._ops import numpy_math as ops


def _mantissa(x: HostArray, out: HostArray) -> None:
    out[...] = np.frexp(x)[0]


def _exponent(x: HostArray, out: HostArray) -> None:
    out[...] = np.frexp(x)[1]


FUNCTIONS: dict[str, Callable[..., object]] = {
    ops.CBRT.name: np.cbrt,
    ops.REAL_EXP2.name: np.exp2,
    ops.FMOD.name: np.fmod,
    ops.GCD.name: np.gcd,
    ops.LCM.name: np.lcm,
    ops.BITWISE_COUNT.name: np.bitwise_count,
    ops.LDEXP.name: np.ldexp,
    ops.FREXP_MANTISSA.name: _mantissa,
    ops.FREXP_EXPONENT.name: _exponent,
}
