"""Fourier transforms in cuFFT.

Its real transforms take twice the time and memory on a huge stack, so such a stack goes in parts.
"""

import math
from typing import Any

import cupy
import numpy as np

from gparray._backends.cuda import limits


def fft(x: Any, axes: tuple[int, ...], is_inverse: bool) -> Any:
    if is_inverse:
        return cupy.fft.ifftn(x, axes=axes, norm="forward")
    return cupy.fft.fftn(x, axes=axes)


def rfft(x: Any, axes: tuple[int, ...]) -> Any:
    if _goes_in_parts(x, len(axes)):
        dtype = np.promote_types(x.dtype, np.complex64)
        return _in_parts(x, len(axes), x.shape[-1] // 2 + 1, dtype)
    return cupy.fft.rfftn(x, axes=axes)


def irfft(x: Any, n: int) -> Any:
    if _goes_in_parts(x, 1):
        return _in_parts(x, 1, n, x.real.dtype)
    from cupyx.scipy import fft  # This imports SciPy, where it is installed.

    return fft.irfft(x, n, norm="forward", overwrite_x=True)


def _goes_in_parts(x: Any, rank: int) -> bool:
    is_huge_stack = x.nbytes > limits.FFT_PART_BYTES and rank < x.ndim
    # CuPy has no plan for more axes, and takes a part with extents of 1 to be in Fortran order.
    return is_huge_stack and rank <= 3 and 1 not in x.shape[-rank:]


def _in_parts(x: Any, rank: int, length: int, dtype: Any) -> Any:
    """Transforms the last axes. ``length`` is the result's last extent."""
    from cupy.cuda.cufft import CUFFT_FORWARD, CUFFT_INVERSE

    direction = CUFFT_INVERSE if x.dtype.kind == "c" else CUFFT_FORWARD
    out = cupy.empty((*x.shape[:-1], length), dtype)
    signals, results = (each.reshape(-1, *each.shape[-rank:]) for each in (x, out))
    # An even count keeps each part of a real array aligned as a complex one, as cuFFT demands.
    count = 2 * math.ceil(limits.FFT_PART_BYTES / signals[0].nbytes / 2)
    for start in range(0, len(signals), count):
        part = signals[start : start + count]
        _plan(part, length).fft(part, results[start : start + count], direction)
    return out


def _plan(stack: Any, length: int) -> Any:
    """Returns a cached plan. ``get_fft_plan`` caches none, and takes about 0.6 ms for each."""
    from cupyx.scipy.fft import get_fft_plan

    cache, key = cupy.fft.config.get_plan_cache(), ("gparray", stack.shape, stack.dtype, length)
    if (plan := cache.get(key)) is None:
        lengths, kind = ((length,), "C2R") if stack.dtype.kind == "c" else (None, "R2C")
        plan = cache[key] = get_fft_plan(stack, lengths, tuple(range(1, stack.ndim)), kind)
    return plan
