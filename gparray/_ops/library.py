"""The records of the operations that a numerical library does: NumPy, or one of NVIDIA's.

A routine takes arrays and then options, and gives one or more new arrays. The caller has checked
the shapes, and passes aligned arrays of one dtype, none of them empty. They are in C order unless
the record says otherwise, and only ``matmul`` gets narrow floats.
"""

from dataclasses import dataclass

from gparray._ops.derivatives import Derivative


@dataclass(frozen=True, eq=False, slots=True)
class Library:
    """Describes a library routine.

    ``_backends/cpu/library.py`` and ``_backends/cuda/libraries/routines.py`` implement each one.
    """

    name: str
    # The explanation to give when the routine raises LinAlgError.
    failure: str = "the algorithm did not converge"
    # Whether a single tall matrix is best passed in Fortran order.
    works_by_columns: bool = False
    derivative: Derivative = None


# Takes two matrices, or two equally long stacks of them, whose rows or columns are contiguous.
MATMUL = Library("matmul", derivative=(lambda xp, g, x2: g @ x2.mT, lambda xp, g, x1: x1.mT @ g))

# These work along the last axis, on input whose NaNs are positive. SORT may overwrite its input.
SORT = Library("sort")
ARGSORT = Library("argsort")

_SINGULAR = "the matrix is singular"
CHOLESKY = Library("cholesky", "the matrix is not positive definite")
INV = Library("inv", _SINGULAR)
SOLVE = Library("solve", _SINGULAR)
SLOGDET = Library("slogdet")
QR = Library("qr", works_by_columns=True)
SVD = Library("svd", works_by_columns=True)
SVDVALS = Library("svdvals", works_by_columns=True)
EIGH = Library("eigh")
EIGVALSH = Library("eigvalsh")
EIG = Library("eig")
EIGVALS = Library("eigvals")

# None of these scales its result. RFFT works along the last axes. IRFFT works along the last
# one, and may overwrite its input.
FFT = Library("fft")
RFFT = Library("rfft")
IRFFT = Library("irfft")
