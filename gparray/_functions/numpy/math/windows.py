"""Window functions. Each gives ``M`` samples in float64, which are symmetric about the middle."""

import math

import numpy as np

from gparray._core.device import DeviceLike
from gparray._core.dtypes import FLOAT64
from gparray._functions.numpy.math.special import i0
from gparray._functions.standard.elementwise import cos, sqrt
from gparray._functions.standard.ranges import arange, to_real
from gparray._runtime import Array


def _positions(caller: str, count: float, device: DeviceLike | None) -> Array:
    """Evenly spaced points from -1 to 1. A single one lies at 0, where every window is 1."""
    count = to_real(caller, "M", count)
    points = arange(1 - count, count if count >= 1 else 1 - count, 2, FLOAT64, device=device)
    return points / (count - 1) if count > 1 else points


def bartlett(M: int, *, device: DeviceLike | None = None) -> Array:
    """The triangular window, whose ends are zero."""
    return 1 - abs(_positions("bartlett", M, device))


def blackman(M: int, *, device: DeviceLike | None = None) -> Array:
    """Blackman's window, a sum of three cosines."""
    cosine = cos(math.pi * _positions("blackman", M, device))
    # This is 0.42 + 0.5 cos(t) + 0.08 cos(2t), with one cosine to compute.
    return (1 + cosine) * (0.34 + 0.16 * cosine)


def hamming(M: int, *, device: DeviceLike | None = None) -> Array:
    """Hamming's window, a raised cosine whose ends are 0.08."""
    return 0.54 + 0.46 * cos(math.pi * _positions("hamming", M, device))


def hanning(M: int, *, device: DeviceLike | None = None) -> Array:
    """Hann's window, a raised cosine whose ends are zero."""
    return 0.5 + 0.5 * cos(math.pi * _positions("hanning", M, device))


def kaiser(M: int, beta: float, *, device: DeviceLike | None = None) -> Array:
    """Kaiser's window, which narrows as ``beta`` grows."""
    points, width = _positions("kaiser", M, device), float(to_real("kaiser", "beta", beta))
    return i0(width * sqrt(1 - points * points)) / float(np.i0(width))
