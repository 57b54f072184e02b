"""Operations that a numerical library does: NumPy here, and CuPy in ``cuda/library.py``.

The caller has checked the shapes, and passes aligned arrays of one dtype, none of them empty.
They are in C order unless the record says otherwise, and only ``matmul`` gets narrow floats.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.casting import cast
from gparray._core.dtypes import HostArray
from gparray._ops.derivatives import Derivative


@dataclass(frozen=True, eq=False, slots=True)
class Library:
    name: str
    # Takes the arrays and then the options. Gives one new array, or a tuple of them.
    numpy: Callable[..., Any]
    # What a LinAlgError means.
    failure: str = "the algorithm did not converge"
    # Whether a lone tall matrix is best given in Fortran order.
    works_by_columns: bool = False
    derivative: Derivative = None


def _matmul(a: HostArray, b: HostArray) -> HostArray:
    if a.dtype in dtypes.NARROW:
        return cast(np.matmul(a.astype(np.float32), b.astype(np.float32)), a.dtype)
    return np.asarray(np.matmul(a, b))


def _as_keys(x: HostArray) -> HostArray:
    """NumPy sorts a bool by its byte, but all nonzero bytes are equally true."""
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


# Two matrices, or two equally long stacks of them, whose rows or columns are contiguous.
MATMUL = Library(
    "matmul", _matmul, derivative=(lambda xp, g, x2: g @ x2.mT, lambda xp, g, x1: x1.mT @ g)
)

# Along the last axis. SORT may reuse its input's memory. NaN has no sign.
SORT = Library("sort", _sort)
ARGSORT = Library("argsort", lambda x: np.argsort(_as_keys(x), stable=True))

_SINGULAR = "the matrix is singular"
CHOLESKY = Library("cholesky", np.linalg.cholesky, "the matrix is not positive definite")
INV = Library("inv", np.linalg.inv, _SINGULAR)
SOLVE = Library("solve", np.linalg.solve, _SINGULAR)
SLOGDET = Library("slogdet", np.linalg.slogdet)
QR = Library("qr", np.linalg.qr, works_by_columns=True)
SVD = Library("svd", np.linalg.svd, works_by_columns=True)
SVDVALS = Library("svdvals", np.linalg.svdvals, works_by_columns=True)
EIGH = Library("eigh", np.linalg.eigh)
EIGVALSH = Library("eigvalsh", np.linalg.eigvalsh)
EIG = Library("eig", _eig)
EIGVALS = Library("eigvals", _eigvals)

# None of these scales its result. RFFT works along the last axes. IRFFT works along the last
# one, and may overwrite its input.
FFT = Library("fft", _fft)
RFFT = Library("rfft", lambda x, axes: np.fft.rfftn(x, axes=axes))
IRFFT = Library("irfft", lambda x, n: np.fft.irfft(x, n, norm="forward"))
