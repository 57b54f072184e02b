"""The special functions: elementwise records that fuse, and routines that a library runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from gparray._core import dtypes
from gparray._core.promotion import OperandType
from gparray._ops import elementwise, rules
from gparray._ops.derivatives import Derivative
from gparray._ops.derivatives import special as slopes
from gparray._ops.elementwise import Elementwise
from gparray._ops.library import Library


def _logit_rule(name: str, types: Sequence[OperandType]) -> rules.Signature:
    """Promotes every integer to float64, as SciPy does for this function alone."""
    return rules.REAL_SPECIAL(name, [dtypes.FLOAT64 if t in dtypes.EXACT else t for t in types])


def _define(
    name: str,
    arity: int,
    code_size: int,
    *,
    header: str = "special",
    rule: rules.Rule = rules.REAL_SPECIAL,
    derivative: Derivative,
) -> Elementwise:
    return elementwise.define(
        name, arity, rule, header=header, code_size=code_size, derivative=derivative
    )


ERF = replace(elementwise.ERF, rule=rules.REAL_SPECIAL)
ERFC = _define("erfc", 1, 60, derivative=slopes.ERFC)
ERFINV = _define("erfinv", 1, 60, derivative=slopes.ERFINV)
EXPIT = _define("expit", 1, 40, derivative=slopes.EXPIT)
LOGIT = _define("logit", 1, 100, rule=_logit_rule, derivative=slopes.LOGIT)
XLOGY = _define("xlogy", 2, 36, derivative=slopes.XLOGY)
XLOG1PY = _define("xlog1py", 2, 64, derivative=slopes.XLOG1PY)
ENTR = _define("entr", 1, 36, derivative=slopes.ENTR)
REL_ENTR = _define("rel_entr", 2, 120, derivative=slopes.REL_ENTR)
NDTR = _define("ndtr", 1, 70, derivative=slopes.NDTR)
LOG_NDTR = _define("log_ndtr", 1, 120, derivative=slopes.LOG_NDTR)
NDTRI = _define("ndtri", 1, 120, derivative=slopes.NDTRI)
GAMMALN = _define("gammaln", 1, 120, derivative=slopes.GAMMALN)
PSI = _define("psi", 1, 60, derivative=slopes.PSI)

# These iterate, and their large code size gives each GPU thread a single element. They are our own
# because CuPy's versions stop iterating too early for large parameters.
_define_beta = partial(_define, code_size=2048, header="beta")
BETAINC = _define_beta("betainc", 3, derivative=slopes.BETAINC)
BETAINCC = _define_beta("betaincc", 3, derivative=slopes.BETAINCC)
BETAINCINV = _define_beta("betaincinv", 3, derivative=slopes.BETAINCINV)
FDTR = _define_beta("fdtr", 3, derivative=slopes.FDTR)
FDTRC = _define_beta("fdtrc", 3, derivative=slopes.FDTRC)
FDTRI = _define_beta("fdtri", 3, derivative=slopes.FDTRI)
STDTR = _define_beta("stdtr", 2, derivative=slopes.STDTR)
STDTRIT = _define_beta("stdtrit", 2, derivative=slopes.STDTRIT)

# The records that the cpu device computes without importing SciPy.
WITHOUT_SCIPY = frozenset({ERF, EXPIT})


@dataclass(frozen=True, eq=False, slots=True)
class SpecialRoutine(Library):
    """The function of this name in ``scipy.special``, and in ``cupyx.scipy.special``.

    It takes float64 or complex128 arrays that broadcast, in any layout.
    """

    # The indices of the arguments that hold whole numbers, which SciPy wants as integers.
    counts: tuple[int, ...] = ()


@cache
def routine(name: str, counts: tuple[int, ...] = ()) -> SpecialRoutine:
    """Returns the one record for this function, since records compare by identity."""
    return SpecialRoutine(name, counts=counts)
