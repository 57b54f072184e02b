"""The routines of ``_ops/library.py`` and ``_ops/special.py``, in NumPy and SciPy."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from gparray._backends.cpu.kernels import binning, special, triangular
from gparray._core import dtypes
from gparray._core.casting import cast
from gparray._core.dtypes import HostArray
from gparray._ops import library as ops
from gparray._ops.special import SpecialRoutine


def library_function(routine: ops.Library) -> Callable[..., Any]:
    """Finds the function, which takes arrays and options and returns an array or a tuple."""
    if isinstance(routine, SpecialRoutine):
        return partial(_special, routine)
    return _FUNCTIONS[routine]


def _special(routine: SpecialRoutine, *arrays: HostArray) -> HostArray:
    given = [x.astype(np.int64) if k in routine.counts else x for k, x in enumerate(arrays)]
    return np.asarray(special.load(routine.name)(*given), order="C")


def _matmul(a: HostArray, b: HostArray) -> HostArray:
    if a.dtype in dtypes.NARROW:
        return cast(np.matmul(a.astype(np.float32), b.astype(np.float32)), a.dtype)
    return np.asarray(np.matmul(a, b))


def _as_keys(x: HostArray) -> HostArray:
    """Makes every true bool a 1, since NumPy would sort bools by their bytes."""
    return x.view(np.uint8).astype(bool) if x.dtype == dtypes.BOOL else x


def _sort(x: HostArray, is_stable: bool) -> HostArray:
    x = _as_keys(x)
    # Only the signs of zeros can show whether a sort was stable.
    has_zeros = x.dtype in dtypes.COMPLEX or (x.dtype in dtypes.FLOATING and not x.all())
    x.sort(stable=bool(is_stable and has_zeros) or None)
    return x


def _eig(x: HostArray) -> tuple[HostArray, ...]:
    return tuple(each.astype(np.promote_types(x.dtype, np.complex64)) for each in np.linalg.eig(x))


def _eigvals(x: HostArray) -> HostArray:
    return np.linalg.eigvals(x).astype(np.promote_types(x.dtype, np.complex64))


def _fft(x: HostArray, axes: tuple[int, ...], is_inverse: bool) -> HostArray:
    return np.fft.ifftn(x, axes=axes, norm="forward") if is_inverse else np.fft.fftn(x, axes=axes)


_FUNCTIONS: dict[ops.Library, Callable[..., Any]] = {
    ops.SOLVE_TRIANGULAR: triangular.solve_rows,
    ops.MATMUL: _matmul,
    ops.CONVOLVE: lambda signal, taps, margins, mode: np.convolve(signal, taps, mode),
    ops.SORT: _sort,
    ops.ARGSORT: lambda x: np.argsort(_as_keys(x), stable=True),
    ops.SELECT: binning.select,
    ops.PARTITION: binning.partition,
    ops.COUNT: binning.count,
    ops.SCATTER_ADD: binning.scatter_add,
    ops.SCATTER_EXTREME: binning.scatter_extreme,
    ops.HISTOGRAM: binning.histogram,
    ops.CHOLESKY: np.linalg.cholesky,
    ops.INV: np.linalg.inv,
    ops.SOLVE: np.linalg.solve,
    ops.SLOGDET: np.linalg.slogdet,
    ops.QR: np.linalg.qr,
    ops.SVD: np.linalg.svd,
    ops.SVDVALS: np.linalg.svdvals,
    ops.EIGH: np.linalg.eigh,
    ops.EIGVALSH: np.linalg.eigvalsh,
    ops.EIG: _eig,
    ops.EIGVALS: _eigvals,
    ops.FFT: _fft,
    ops.RFFT: lambda x, axes: np.fft.rfftn(x, axes=axes),
    ops.IRFFT: lambda x, n: np.fft.irfft(x, n, norm="forward"),
}
