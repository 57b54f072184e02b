"""Solves triangular systems with cuBLAS."""

from typing import Any


def solve_rows(a: Any, rows: Any, is_lower: bool, is_transposed: bool) -> Any:
    """Solves ``a @ x = row``, or ``a.mT @ x = row``, for each row."""
    from cupyx.scipy.linalg import solve_triangular  # This import is slow.

    if a.ndim == 2:  # CuPy would copy a lone matrix into Fortran order, which its transpose has.
        a, is_lower, is_transposed = a.T, not is_lower, not is_transposed
    columns = rows.swapaxes(-1, -2)
    solutions = solve_triangular(a, columns, trans="T" if is_transposed else "N", lower=is_lower)
    return solutions.swapaxes(-1, -2)
