"""The frequencies of a Fourier transform's results, and their order."""

from numpy.typing import DTypeLike

from gparray._backends.registry import get_backend
from gparray._core import dtypes
from gparray._core.device import DeviceLike
from gparray._core.shapes import IntsLike, to_axes, to_int
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.standard.creation import allocate, dtype_or
from gparray._functions.standard.joining import roll
from gparray._functions.standard.ranges import to_real
from gparray._ops.elementwise import ADD, DIVIDE
from gparray._runtime import Array, Fused, Iota, write


def _frequencies(
    caller: str, n: int, d: float, dtype: DTypeLike | None, device: DeviceLike | None, is_half: bool
) -> Array:
    length, wanted = to_int(caller, "n", n), dtype_or(dtypes.FLOAT64, dtype)
    duration = float(length * to_real(caller, "d", d))
    if length < 1 or duration == 0:
        raise ValueError(f"{caller}: n must be positive and d must not be zero, not {n} and {d}")
    if wanted not in dtypes.REAL_FLOATING:
        raise TypeError(f"{caller} needs a real floating-point dtype, not {wanted}")
    out = allocate(caller, length // 2 + 1 if is_half else length, wanted, get_backend(device))
    middle = out.size if is_half else (length + 1) // 2
    for part, first in ((out[:middle], 0), (out[middle:], middle - length)):
        write(part, DIVIDE, Fused(ADD, Iota((1,)), first), duration)
    return out


def fftfreq(
    n: int, d: float = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequencies that ``fft`` gives for ``n`` samples ``d`` apart."""
    return _frequencies("fftfreq", n, d, dtype, device, is_half=False)


def rfftfreq(
    n: int, d: float = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequencies that ``rfft`` gives for ``n`` samples ``d`` apart."""
    return _frequencies("rfftfreq", n, d, dtype, device, is_half=True)


def _shift(caller: str, x: ArrayLike, axes: IntsLike | None, direction: int) -> Array:
    array = as_array(x)
    chosen = range(array.ndim) if axes is None else to_axes(caller, axes, array.ndim)
    return roll(array, [direction * (array.shape[axis] // 2) for axis in chosen], axis=chosen)


def fftshift(x: ArrayLike, axes: IntsLike | None = None) -> Array:
    """Moves the zero frequency to the middle of these axes, or of all axes by default."""
    return _shift("fftshift", x, axes, 1)


def ifftshift(x: ArrayLike, axes: IntsLike | None = None) -> Array:
    """The inverse of ``fftshift``."""
    return _shift("ifftshift", x, axes, -1)
