"""Values that are evenly spaced on a logarithmic scale."""

from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._functions.standard.creation import asarray
from gparray._functions.standard.ranges import linspace, to_real
from gparray._runtime import Array


def logspace(
    start: complex | Array,
    stop: complex | Array,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """``base ** linspace(start, stop, num)``."""
    exponents = linspace(start, stop, num, device=device, endpoint=endpoint)
    return asarray(to_real("logspace", "base", base) ** exponents, dtype=dtype)
