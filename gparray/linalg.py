"""The standard's linear algebra extension, and NumPy's ``lstsq`` and ``norm``."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from numpy.linalg import LinAlgError

from gparray._api.decompositions import cholesky, eig, eigh, eigvals, eigvalsh, qr, svd, svdvals
from gparray._api.manipulation import matrix_transpose
from gparray._api.norms import diagonal, matrix_norm, trace, vector_norm
from gparray._api.numpy_names.least_squares import lstsq
from gparray._api.numpy_names.missing import explain_missing as _explain_missing
from gparray._api.numpy_names.products import norm
from gparray._api.products import cross, matmul, outer, tensordot, vecdot
from gparray._api.solving import det, inv, matrix_power, matrix_rank, pinv, slogdet, solve

__all__ = [
    "LinAlgError",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

if not _TYPE_CHECKING:  # A type checker would take it that every name exists.
    __getattr__ = _explain_missing(__name__)
