"""The standard's linear algebra extension, and the rest of ``numpy.linalg``."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from numpy.linalg import LinAlgError

from gparray._functions.linalg.conditioning import cond
from gparray._functions.linalg.decompositions import (
    EighResult,
    EigResult,
    QRResult,
    SVDResult,
    cholesky,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    qr,
    svd,
    svdvals,
)
from gparray._functions.linalg.norms import diagonal, matrix_norm, trace, vector_norm
from gparray._functions.linalg.solving import (
    SlogdetResult,
    det,
    inv,
    matrix_power,
    matrix_rank,
    pinv,
    slogdet,
    solve,
)
from gparray._functions.linalg.tensors import multi_dot, tensorinv, tensorsolve
from gparray._functions.numpy.least_squares import LstsqResult, lstsq
from gparray._functions.numpy.missing import explain_missing as _explain_missing
from gparray._functions.numpy.products import norm
from gparray._functions.standard.linear_algebra import cross, matmul, outer, tensordot, vecdot
from gparray._functions.standard.manipulation import matrix_transpose

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "LstsqResult",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cholesky",
    "cond",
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
    "multi_dot",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "tensorinv",
    "tensorsolve",
    "trace",
    "vecdot",
    "vector_norm",
]

if not _TYPE_CHECKING:  # Type checkers would accept any name if they saw __getattr__.
    __getattr__ = _explain_missing(__name__)
