"""The reductions and scans. The public functions add steps before and after these."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gparray._core import dtypes
from gparray._ops import numpy_reductions, rules
from gparray._ops.derivatives import Derivative
from gparray._ops.derivatives import reductions as slopes
from gparray._ops.numpy_reductions import PlaceOfExtreme, Reducer, Repeated, Spread, extreme


@dataclass(frozen=True, eq=False, slots=True)
class Reduction:
    """An operation along axes. On the GPU it is ``gp::<reducer>`` in ``kernels/reducers.cuh``."""

    name: str
    rule: rules.Rule
    reducer: str
    numpy: Reducer
    # Whether the result depends on the elements' order, which must then be C order.
    is_ordered: bool = False
    # A scan gives the reduction of every prefix, as this ufunc's ``accumulate`` does.
    scan: np.ufunc | None = None
    # The most that the GPU's state takes for real input; complex input doubles it.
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

SUM = Reduction("sum", _TOTAL, "Sum", Repeated(numpy_reductions.total), derivative=slopes.SUM)
PROD = Reduction(
    "prod", _TOTAL, "Product", Repeated(numpy_reductions.product), derivative=slopes.PROD
)
MAX = Reduction(
    "max", _EXTREME, "Max", Repeated(partial(extreme, np.maximum)), derivative=slopes.EXTREME
)
MIN = Reduction(
    "min", _EXTREME, "Min", Repeated(partial(extreme, np.minimum)), derivative=slopes.EXTREME
)
ARGMAX = Reduction("argmax", _PLACE, "ArgMax", PlaceOfExtreme(np.argmax), is_ordered=True)
ARGMIN = Reduction("argmin", _PLACE, "ArgMin", PlaceOfExtreme(np.argmin), is_ordered=True)
# The sum of squared deviations from the mean.
SPREAD = Reduction(
    "spread", _SPREAD, "Spread", Spread(), state_bytes=40, code_size=24, derivative=slopes.SPREAD
)
CUMULATIVE_SUM = replace(
    SUM, name="cumulative_sum", is_ordered=True, scan=np.add, derivative=slopes.CUMULATIVE_SUM
)
CUMULATIVE_PROD = replace(
    PROD,
    name="cumulative_prod",
    is_ordered=True,
    scan=np.multiply,
    derivative=slopes.CUMULATIVE_PROD,
)

REDUCTIONS = {
    record.name: record
    for record in (SUM, PROD, MAX, MIN, ARGMAX, ARGMIN, SPREAD, CUMULATIVE_SUM, CUMULATIVE_PROD)
}
