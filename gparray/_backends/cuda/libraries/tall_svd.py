"""The reduced SVD of one very tall or very wide matrix, by way of a small square one.

For such a matrix cuSOLVER's SVD is slow, and from about 2^24 rows its workspace size overflows.
"""

from typing import Any

import cupy
import numpy as np

_LEAST_LENGTH, _LEAST_RATIO = 2**18, 8
# Up to this condition number, ``x.T @ x`` keeps enough digits to give a nearly orthonormal basis.
_MOST_CONDITION = 1e5
# The workspace of a QR of this many rows has a size that fits 32 bits.
_PART_ROWS = 2**22


def is_oblong(x: Any) -> bool:
    return bool(x.ndim == 2 and max(x.shape) >= max(_LEAST_LENGTH, _LEAST_RATIO * min(x.shape)))


def decompose(x: Any, has_vectors: bool) -> Any:
    """U, S and Vh, or only S. The elements must be finite, and scaled so that their squares are."""
    is_wide = x.shape[0] < x.shape[1]
    tall = (x.T if is_wide else x).astype(np.promote_types(x.dtype, np.float64), copy=False)
    u, values, vh = _by_gram_matrix(tall, has_vectors) or _by_qr(tall, has_vectors)
    values = values.astype(np.finfo(x.dtype).dtype, copy=False)
    if not has_vectors:
        return values
    u, vh = (each.astype(x.dtype, copy=False) for each in (u, vh))
    return (vh.T, values, u.T) if is_wide else (u, values, vh)


def _whitening(x: Any, most_condition: float) -> tuple[Any, Any] | None:
    """A matrix whose product with ``x`` has orthonormal columns, and that matrix's inverse."""
    squares, vectors = cupy.linalg.eigh(x.conj().T @ x)
    if not squares[0] * most_condition**2 > squares[-1]:
        return None
    lengths = cupy.sqrt(squares)
    return vectors / lengths, (vectors * lengths).conj().T


def _by_gram_matrix(x: Any, has_vectors: bool) -> tuple[Any, Any, Any] | None:
    """Takes a few matrix products. Returns None if ``x`` is too ill-conditioned for them."""
    if not (first := _whitening(x, _MOST_CONDITION)):
        return None
    # This basis is only nearly orthonormal. That suffices for a second round to lose no digit.
    basis = x @ first[0]
    if not (second := _whitening(basis, 2)):
        return None
    u, values, vh = cupy.linalg.svd(second[1] @ first[1], full_matrices=False)
    return basis @ (second[0] @ u) if has_vectors else None, values, vh


def _by_qr(x: Any, has_vectors: bool) -> tuple[Any, Any, Any]:
    """Takes a QR of each part of the rows, and the SVD of all their triangles."""
    parts = [x[start : start + _PART_ROWS] for start in range(0, len(x), _PART_ROWS)]
    if not has_vectors:
        triangles = [cupy.linalg.qr(part, "r") for part in parts]
        return None, cupy.linalg.svd(cupy.concatenate(triangles), compute_uv=False), None
    bases, triangles = map(list, zip(*map(cupy.linalg.qr, parts)))
    u, values, vh = cupy.linalg.svd(cupy.concatenate(triangles), full_matrices=False)
    side = x.shape[1]
    rows = [basis @ u[k * side : (k + 1) * side] for k, basis in enumerate(bases)]
    return cupy.concatenate(rows), values, vh
