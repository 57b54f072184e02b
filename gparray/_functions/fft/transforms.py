"""Discrete Fourier transforms.

``n`` and ``s`` give the lengths of the transformed axes, to which the input is trimmed or padded
with zeros. A length of -1 in ``s`` keeps the axis as it is.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from numpy.exceptions import AxisError

from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, to_axes, to_axis, to_int, to_ints
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import into
from gparray._functions.standard.creation import allocate
from gparray._functions.standard.manipulation import in_c_order, moveaxis
from gparray._functions.standard.reducing import floating_dtype, require_real
from gparray._ops import elementwise as ops
from gparray._ops.library import FFT, IRFFT, RFFT
from gparray._ops.views import COMPONENT, SELECT
from gparray._runtime import Array, apply, write

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


class _Transform(NamedTuple):
    """The checked arguments of a transform."""

    x: Array
    axes: tuple[int, ...]
    lengths: tuple[int, ...]  # The full lengths, even if only half of the spectrum is stored.
    is_inverse: bool
    divisor: float

    @property
    def real_dtype(self) -> DType:
        return dtypes.component_dtype(self.complex_dtype)

    @property
    def complex_dtype(self) -> DType:
        return promote(floating_dtype(self.x.dtype), dtypes.COMPLEX64)

    def shape(self, *, is_half: bool = False) -> tuple[int, ...]:
        shape = list(self.x.shape)
        for axis, length in zip(self.axes, self.lengths):
            shape[axis] = length // 2 + 1 if is_half and axis == self.axes[-1] else length
        return tuple(shape)

    def finished(self, result: Array, axes: tuple[int, ...]) -> Array:
        """Scales the library's result, and restores the input's axes and memory order."""
        if self.divisor != 1:
            write(result, ops.DIVIDE_PARTS, result, self.divisor)
        return ordered_like(moveaxis(result, axes, self.axes), self.x)

    def empty(self, dtype: DType, *, is_half: bool = False) -> Array:
        return allocate("fft", self.shape(is_half=is_half), dtype, self.x._backend)


def _read(
    caller: str,
    x: ArrayLike,
    s: IntsLike | None,
    axes: IntsLike | None,
    norm: Norm,
    *,
    is_inverse: bool = False,
    from_half: bool = False,
) -> _Transform:
    array = as_array(x)
    if norm not in ("backward", "ortho", "forward", None):
        raise ValueError(f"{caller}: norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    given = None if s is None else to_ints(caller, "the length", s)
    if axes is None:
        axes = range(-(array.ndim if given is None else len(given)), 0)
    chosen = to_axes(caller, axes, array.ndim)
    if given is not None and len(given) != len(chosen):
        raise ValueError(f"{caller}: {len(given)} lengths for {len(chosen)} axes")
    lengths = [array.shape[axis] for axis in chosen]
    if from_half and chosen and given is None:
        lengths[-1] = 2 * (lengths[-1] - 1)
    lengths = [whole if n == -1 else n for whole, n in zip(lengths, given or lengths)]
    if min(lengths, default=1) < 1:
        raise ValueError(f"{caller}: lengths must be positive, not {lengths} for {array.shape}")
    size = float(math.prod(lengths))
    divisor = (
        math.sqrt(size) if norm == "ortho" else size if (norm == "forward") != is_inverse else 1
    )
    return _Transform(array, chosen, tuple(lengths), is_inverse, divisor)


def _resized(x: Array, shape: tuple[int, ...], dtype: DType, *, copy: bool = False) -> Array:
    if x.shape == shape and not copy:
        return in_c_order(x, dtype)
    out = allocate("fft", shape, dtype, x._backend)
    common = tuple(range(min(extents)) for extents in zip(x.shape, shape))
    if any(old < new for old, new in zip(x.shape, shape)):
        out[...] = 0
    write(apply(SELECT, out, common), ops.CAST_TO[dtype], apply(SELECT, x, common))
    return out


def _at_end(transform: _Transform) -> _Transform:
    """The same transform on a view whose last axes are the transformed ones, in their order."""
    x, axes = transform.x, transform.axes
    last = tuple(range(x.ndim - len(axes), x.ndim))
    return transform._replace(x=moveaxis(x, axes, last), axes=last)


def _complex(transform: _Transform) -> Array:
    if not transform.axes:  # NumPy also returns the input, and not a complex copy.
        return transform.x
    moved = _at_end(transform)
    x = _resized(moved.x, moved.shape(), moved.complex_dtype)
    if not x.size:
        return transform.empty(x.dtype)
    (x,) = apply(FFT, x, moved.axes, moved.is_inverse)
    return transform.finished(x, moved.axes)


def _from_real(caller: str, transform: _Transform) -> Array:
    require_real(caller, transform.x)
    _require_axis(caller, transform)
    moved = _at_end(transform)
    x = _resized(moved.x, moved.shape(), moved.real_dtype)
    if not x.size:
        return transform.empty(moved.complex_dtype, is_half=True)
    (x,) = apply(RFFT, x, moved.axes)
    return transform.finished(x, moved.axes)


def _to_real(caller: str, transform: _Transform) -> Array:
    _require_axis(caller, transform)
    moved = _at_end(transform)
    *others, length = moved.lengths
    x = _resized(moved.x, moved.shape(is_half=True), moved.complex_dtype, copy=not others)
    if not x.size:
        return transform.empty(moved.real_dtype)
    if others:
        x = in_c_order(apply(FFT, x, moved.axes[:-1], True)[0])
    # A real signal has no imaginary part at these frequencies. NumPy ignores it, but cuFFT may not.
    apply(COMPONENT, x, 1)[..., :: length // 2 if length % 2 == 0 else length] = 0
    (x,) = apply(IRFFT, x, length)
    signal = transform.finished(x, moved.axes)
    is_half = transform.x.dtype == dtypes.FLOAT16 and not others  # NumPy keeps it only then.
    return convert(signal, dtypes.FLOAT16) if is_half else signal


def _require_axis(caller: str, transform: _Transform) -> None:
    if not transform.axes:
        raise AxisError(f"{caller} needs an axis to transform, in shape {transform.x.shape}")


def _read_one(
    caller: str, x: ArrayLike, n: int | None, axis: int, norm: Norm, **kind: bool
) -> _Transform:
    array = as_array(x)
    if n is not None and to_int(caller, "n", n) < 1:
        raise ValueError(f"{caller}: n must be positive, not {n}")
    return _read(caller, array, n, to_axis(caller, axis, array.ndim), norm, **kind)


def fft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The discrete Fourier transform along one axis."""
    return into(out, _complex(_read_one("fft", a, n, axis, norm)))


def ifft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of ``fft``."""
    return into(out, _complex(_read_one("ifft", a, n, axis, norm, is_inverse=True)))


def rfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The Fourier transform of a real signal, at the non-negative frequencies only."""
    return into(out, _from_real("rfft", _read_one("rfft", a, n, axis, norm)))


def irfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of ``rfft``: a real signal of length ``n``, which is even by default."""
    transform = _read_one("irfft", a, n, axis, norm, is_inverse=True, from_half=True)
    return into(out, _to_real("irfft", transform))


def hfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The real spectrum of a Hermitian signal, given its first half."""
    transform = _read_one("hfft", a, n, axis, norm, from_half=True)
    return into(out, _to_real("hfft", transform._replace(x=apply(ops.CONJ, transform.x))))


def ihfft(
    a: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of ``hfft``."""
    half = _from_real("ihfft", _read_one("ihfft", a, n, axis, norm, is_inverse=True))
    write(half, ops.CONJ, half)
    return into(out, half)


def fftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The discrete Fourier transform along several axes, or all of them by default."""
    return into(out, _complex(_read("fftn", a, s, axes, norm)))


def ifftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of ``fftn``."""
    return into(out, _complex(_read("ifftn", a, s, axes, norm, is_inverse=True)))


def rfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """``fftn`` of a real signal, with only the non-negative frequencies of the last axis."""
    return into(out, _from_real("rfftn", _read("rfftn", a, s, axes, norm)))


def irfftn(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = None,
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """The inverse of ``rfftn``."""
    transform = _read("irfftn", a, s, axes, norm, is_inverse=True, from_half=True)
    return into(out, _to_real("irfftn", transform))


def fft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """``fftn``, along the last two axes by default."""
    return fftn(a, s, axes, norm, out)


def ifft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """``ifftn``, along the last two axes by default."""
    return ifftn(a, s, axes, norm, out)


def rfft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """``rfftn``, along the last two axes by default."""
    return rfftn(a, s, axes, norm, out)


def irfft2(
    a: ArrayLike,
    s: Sequence[int] | None = None,
    axes: Sequence[int] | None = (-2, -1),
    norm: Norm = "backward",
    out: Array | None = None,
) -> Array:
    """``irfftn``, along the last two axes by default."""
    return irfftn(a, s, axes, norm, out)
