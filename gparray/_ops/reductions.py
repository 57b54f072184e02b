"""The records of the reductions and scans. Functions such as ``mean`` add steps around these."""

from dataclasses import dataclass, replace

from gparray._core import dtypes
from gparray._ops import elementwise, rules
from gparray._ops.derivatives import Derivative
from gparray._ops.derivatives import reductions as slopes


@dataclass(frozen=True, eq=False, slots=True)
class Reduction:
    """Describes a reduction or a scan.

    On the GPU it is ``gp::<reducer>`` in ``kernels/reducers.cuh``, and on the cpu device the entry
    for ``name`` in ``_backends/cpu/functions.py``.
    """

    name: str
    rule: rules.Rule
    reducer: str
    # Whether the result depends on the elements' order, which must then be C order.
    is_ordered: bool = False
    # For a scan, which gives the reduction of every prefix, the operation that it accumulates.
    scan: elementwise.Elementwise | None = None
    # Upper bound on the size of the GPU's accumulator for real input. Complex input doubles it.
    state_bytes: int = 16
    # Roughly how many GPU instructions each element adds to a kernel.
    code_size: int = 8
    derivative: Derivative = None


_WIDEST = {dtypes.FLOAT32: dtypes.FLOAT64, dtypes.COMPLEX64: dtypes.COMPLEX128}
_IN_FLOAT32 = dict.fromkeys(dtypes.NARROW, dtypes.FLOAT32)
_TOTAL = replace(rules.ANY, computes_in=_IN_FLOAT32, result=lambda each: _WIDEST.get(each, each))
_EXTREME = replace(rules.ORDERED, computes_in=_IN_FLOAT32)
_PLACE = replace(_EXTREME, result=lambda _: dtypes.INT64)
_SPREAD = replace(
    rules.ANY,
    computes_in=_IN_FLOAT32 | dict.fromkeys(dtypes.EXACT, dtypes.FLOAT64),
    result=lambda _: dtypes.FLOAT64,
)

SUM = Reduction("sum", _TOTAL, "Sum", derivative=slopes.SUM)
PROD = Reduction("prod", _TOTAL, "Product", derivative=slopes.PROD)
MAX = Reduction("max", _EXTREME, "Max", derivative=slopes.EXTREME)
MIN = Reduction("min", _EXTREME, "Min", derivative=slopes.EXTREME)
ARGMAX = Reduction("argmax", _PLACE, "ArgMax", is_ordered=True)
ARGMIN = Reduction("argmin", _PLACE, "ArgMin", is_ordered=True)
# The sum of squared deviations from the mean.
SPREAD = Reduction(
    "spread", _SPREAD, "Spread", state_bytes=40, code_size=24, derivative=slopes.SPREAD
)
CUMULATIVE_SUM = replace(
    SUM,
    name="cumulative_sum",
    is_ordered=True,
    scan=elementwise.ADD,
    derivative=slopes.CUMULATIVE_SUM,
)
CUMULATIVE_PROD = replace(
    PROD,
    name="cumulative_prod",
    is_ordered=True,
    scan=elementwise.MULTIPLY,
    derivative=slopes.CUMULATIVE_PROD,
)

BUILT_IN = {
    record.name: record
    for record in (SUM, PROD, MAX, MIN, ARGMAX, ARGMIN, SPREAD, CUMULATIVE_SUM, CUMULATIVE_PROD)
}
# Every user's reduction, on a GPU. Its operand is a step of the user's code, which has the reducer.
USER_REDUCTION = Reduction("reduce", rules.as_given(0), "Reducer", derivative=(None,))
REDUCTIONS = BUILT_IN | {USER_REDUCTION.name: USER_REDUCTION}
