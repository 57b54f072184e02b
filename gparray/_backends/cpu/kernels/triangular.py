"""Solves triangular systems, for which NumPy has no routine."""

import numpy as np

from gparray._core.dtypes import HostArray

# Up to this many rows, a general solve costs less than splitting the matrix again.
_BLOCK = 64


def solve_rows(a: HostArray, rows: HostArray, is_lower: bool, is_transposed: bool) -> HostArray:
    """Solves ``a @ x = row``, or ``a.mT @ x = row``, for each row."""
    solutions = rows.copy()
    a, x = a.mT if is_transposed else a, solutions.mT
    if is_lower != is_transposed:  # Reversing both axes makes the matrix upper triangular.
        a, x = np.ascontiguousarray(a[..., ::-1, ::-1]), np.ascontiguousarray(x[..., ::-1, :])
        _substitute_back(a, x)
        solutions[...] = x[..., ::-1, :].mT
    else:
        _substitute_back(a, x)
    return solutions


def _substitute_back(upper: HostArray, x: HostArray) -> None:
    """Overwrites the right-hand sides ``x`` with the solutions, half of the rows at a time."""
    size = upper.shape[-1]
    if size <= _BLOCK:  # An upper triangular matrix is its own LU factor, so no rows are swapped.
        x[...] = np.linalg.solve(np.triu(upper), x)
        return
    half = size // 2
    _substitute_back(upper[..., half:, half:], x[..., half:, :])
    x[..., :half, :] -= upper[..., :half, half:] @ x[..., half:, :]
    _substitute_back(upper[..., :half, :half], x[..., :half, :])
