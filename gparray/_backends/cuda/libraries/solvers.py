"""Runs cuSOLVER's routines within their limits. Their workspace sizes are 32-bit integers."""

from collections.abc import Callable
from typing import Any

import cupy
import cupyx

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.tiny_stacks import choose_routine
from gparray._backends.cuda.libraries import tall_svd, tiny_stacks
from gparray._core.dtypes import to_dtype

# Values of cusolverStatus_t.
_ALLOCATION_FAILED, _INVALID_VALUE = 2, 3


def solve(name: str, function: Callable[..., Any], *operands: Any) -> Any:
    """Calls a solver on matrices, or equally long stacks of them, followed by its options."""
    arrays = [each for each in operands if isinstance(each, cupy.ndarray)]
    x, options = arrays[0], operands[len(arrays) :]
    if tiny := choose_routine(name, to_dtype(x.dtype), [each.shape for each in arrays], options):
        return tiny_stacks.run(tiny, arrays)
    check_size(name, x)
    try:
        # By default CuPy ignores cuSOLVER's status, and returns garbage for a singular matrix.
        with cupyx.errstate(linalg="raise"):
            # The SVD's only option asks for full matrices.
            if name in ("svd", "svdvals") and not any(options) and tall_svd.is_oblong(x):
                return tall_svd.decompose(x, has_vectors=name == "svd")
            if x.ndim == 2 or len(x) <= (count := _part_length(name, arrays)):
                return function(*operands)
            return _in_parts(function, arrays, options, count)
    except OverflowError:  # An extent does not fit an int.
        raise _too_large(name, x) from None
    except cupy.cuda.cusolver.CUSOLVERError as error:
        if error.status == _ALLOCATION_FAILED:
            raise MemoryError("cuSOLVER could not get its own memory") from None
        if error.status == _INVALID_VALUE:  # Every other argument is known to be good.
            raise _too_large(name, x) from None
        raise RuntimeError(
            f"{name}: cuSOLVER failed on {x.dtype} of shape {x.shape} ({error}). Every array keeps "
            "its value, and the cpu device does not need cuSOLVER"
        ) from None


def check_size(name: str, x: Any) -> None:
    """Refuses a matrix whose QR workspace size would overflow, which cuSOLVER does not detect."""
    rows, columns = x.shape[-2:]
    if name == "qr" and rows * min(columns, limits.QR_PANEL_COLUMNS) >= limits.QR_PANEL_LIMIT:
        raise _too_large(name, x)


def _too_large(name: str, x: Any) -> ValueError:
    return ValueError(
        f"{name}: a {x.dtype} matrix of shape {x.shape[-2:]} is too large for cuSOLVER, whose "
        "extents and workspace sizes have 32 bits; use the cpu device for it"
    )


def _part_length(name: str, stacks: list[Any]) -> int:
    """Returns how many matrices one call may take without too much scratch memory."""
    x = stacks[0]
    if name in ("eigh", "eigvalsh"):
        side = max(x.shape[-1], limits.EIGH_PADDED_SIDE)
        return int(max(limits.EIGH_PART_BYTES // (side * side * x.itemsize), 1))
    nbytes = sum(each.nbytes for each in stacks) // len(x) + limits.SOLVER_RECORD_BYTES
    return int(max(limits.SOLVER_PART_BYTES // nbytes, 1))


def _in_parts(function: Callable[..., Any], stacks: list[Any], options: Any, count: int) -> Any:
    length, wholes = len(stacks[0]), []
    for start in range(0, length, count):
        result = function(*(each[start : start + count] for each in stacks), *options)
        parts = result if isinstance(result, tuple) else (result,)
        if not start:
            wholes = [cupy.empty((length, *part.shape[1:]), part.dtype) for part in parts]
        for whole, part in zip(wholes, parts):
            whole[start : start + count] = part
    return tuple(wholes) if len(wholes) > 1 else wholes[0]
