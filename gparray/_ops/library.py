"""The records of the operations that a numerical library does: NumPy, or one of NVIDIA's.

A routine takes arrays and then options, and gives one or more new arrays. The caller has checked
the shapes, and passes aligned arrays of one dtype, none of them empty. They are in C order unless
the record says otherwise, and only ``matmul`` gets narrow floats.
"""

from dataclasses import dataclass

from gparray._ops.derivatives import Derivative, convolution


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
    # Whether the derivative only moves elements, so that their mask can move with them.
    moves_cotangent: bool = False


# Takes two matrices, or two equally long stacks of them, whose rows or columns are contiguous.
MATMUL = Library("matmul", derivative=(lambda xp, g, x2: g @ x2.mT, lambda xp, g, x1: x1.mT @ g))
# Takes a signal and no more taps than that, then how far the windows reach past the signal's two
# ends, and NumPy's name for those margins.
CONVOLVE = Library("convolve", derivative=convolution.CONVOLVE)

# These work along the last axis, on input whose NaNs are positive. SORT may overwrite its input.
SORT = Library("sort")
ARGSORT = Library("argsort")
# Takes real rows, and a row of int64 ranks for each. Gives the elements that a sort would put at
# those ranks. A zero may have either sign.
SELECT = Library("select")
# Takes real rows, one rank, and whether to give the indices that partition them or the elements.
PARTITION = Library("partition")

# These take a vector of integer keys, and the number of bins as their first option. Every key has
# a bin, and a negative one counts from the end. COUNT first subtracts its second option from each.
COUNT = Library("count")
# These also take a row of real values for each key, and give a row for each bin. SCATTER_ADD gives
# int64, or float64 that starts from its second option. SCATTER_EXTREME gives the maximum if that
# option is true, and otherwise the minimum.
SCATTER_ADD = Library(
    "scatter_add", derivative=(None, lambda xp, g, x1: g[x1]), moves_cotangent=True
)
SCATTER_EXTREME = Library("scatter_extreme")
# Takes a real vector, and two or more sorted edges in the dtype to compare in. Gives int64 counts.
HISTOGRAM = Library("histogram")

_SINGULAR = "the matrix is singular"
CHOLESKY = Library("cholesky", "the matrix is not positive definite")
INV = Library("inv", _SINGULAR)
SOLVE = Library("solve", _SINGULAR)
# Takes triangular matrices without zeros on their diagonals, and right-hand sides as rows. Its
# options say whether the matrices are lower, and whether to transpose them. Gives rows too.
SOLVE_TRIANGULAR = Library("solve_triangular", _SINGULAR)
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
