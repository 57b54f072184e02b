"""The errors for NumPy's names that gparray lacks."""

from collections.abc import Callable
from functools import reduce
from typing import NoReturn

import numpy as np

# For each namespace, the nearest equivalent of each name. The tests run these, and compare them
# with NumPy: x and y are vectors, A is a matrix, i holds integers, n is one, and rng a Generator.
EQUIVALENTS: dict[str, dict[str, str]] = {
    "gparray": {
        "amax": "max",
        "amin": "min",
        "angle(x)": "atan2(imag(x), real(x))",
        "append(x, y)": "concat([x, y], axis=None)",
        "argpartition": "argsort",
        "argwhere(A)": "stack(nonzero(A), axis=1)",
        "around": "round",
        "array_equiv(x, y)": "all(x == y)",
        "array_split": "split",
        "asanyarray": "asarray",
        "ascontiguousarray(A)": "array(A, order='C')",
        "asfortranarray(A)": "array(A, order='F')",
        "atleast_1d(x)": "array(x, copy=None, ndmin=1)",
        "atleast_2d(x)": "array(x, copy=None, ndmin=2)",
        "average(x, weights=y)": "sum(x * y) / sum(y)",
        "bitwise_not": "bitwise_invert",
        "bool_": "bool",
        "c_[x, y]": "stack([x, y], axis=1)",
        "cbrt(x)": "sign(x) * abs(x) ** (1 / 3)",
        "cdouble": "complex128",
        "column_stack([x, y])": "stack([x, y], axis=1)",
        "compress(x > 0, y)": "y[x > 0]",
        "conjugate": "conj",
        "correlate(x, y)": "convolve(x, conj(y[::-1]), 'valid')",
        "cross": "linalg.cross",
        "csingle": "complex64",
        "deg2rad(x)": "x * (pi / 180)",
        "degrees(x)": "x * (180 / pi)",
        "delete(x, n)": "concat([x[:n], x[n + 1 :]])",
        "diagflat(A)": "diag(ravel(A))",
        "diagonal": "linalg.diagonal",
        "digitize(x, sort(y))": "searchsorted(sort(y), x, side='right')",
        "divmod(x, y)": "x // y, x % y",
        "double": "float64",
        "dsplit(A[None], n)": "split(A[None], n, axis=2)",
        "dstack([A, A])": "stack([A, A], axis=2)",
        "ediff1d(A)": "diff(ravel(A))",
        "exp2(x)": "2 ** x",
        "extract(x > 0, y)": "y[x > 0]",
        "fabs": "abs",
        "fill_diagonal(A, n)": "linalg.diagonal(A).fill(n)",
        "fix": "trunc",
        "flatnonzero(A)": "nonzero(ravel(A))[0]",
        "fliplr(A)": "flip(A, axis=1)",
        "flipud(A)": "flip(A, axis=0)",
        "float_power(x, n)": "astype(x, float64) ** n",
        "fmax(x, y)": "where(isnan(x) | (y > x), y, x)",
        "fmin(x, y)": "where(isnan(x) | (y < x), y, x)",
        "fmod(x, y)": "copysign(abs(x) % abs(y), x)",
        "geomspace(1, 100, n)": "logspace(log10(1), log10(100), n)",
        "gradient": "diff",
        "half": "float16",
        "heaviside(x, y)": "where(x == 0, y, (sign(x) + 1) / 2)",
        "histogram_bin_edges(x)": "histogram(x)[1]",
        "hsplit(A, n)": "split(A, n, axis=1)",
        "i0": "special.i0",
        "identity": "eye",
        "indices((n, n))": "mgrid[:n, :n]",
        "inner(A, A)": "tensordot(A, A, axes=(-1, -1))",
        "insert(x, n, y)": "concat([x[:n], y, x[n:]])",
        "int_": "int64",
        "intc": "int32",
        "intersect1d(x, y)": "unique(x[isin(x, y)])",
        "intp": "int64",
        "invert": "bitwise_invert",
        "iscomplexobj(x)": "isdtype(x.dtype, 'complex floating')",
        "isneginf(x)": "x == -inf",
        "isposinf(x)": "x == inf",
        "isreal(x)": "imag(x) == 0",
        "issubdtype": "isdtype",
        "ix_(i, i)": "meshgrid(i, i, indexing='ij', sparse=True)",
        "kron(x, y)": "ravel(outer(x, y))",
        "ldexp(x, i)": "x * 2.0 ** i",
        "left_shift": "bitwise_left_shift",
        "matvec(A, x)": "A @ x",
        "nanpercentile(x, 50)": "percentile(x[~isnan(x)], 50)",
        "nanquantile(x, 0.5)": "quantile(x[~isnan(x)], 0.5)",
        "ndim(A)": "A.ndim",
        "partition": "sort",
        "polyfit(x, y, n)": "linalg.lstsq(x[:, None] ** arange(n, -1, -1), y)[0]",
        "polyval(y, x)": "x[:, None] ** arange(len(y))[::-1] @ y",
        "ptp(x)": "max(x) - min(x)",
        "r_[x, y]": "concat([x, y])",
        "rad2deg(x)": "x * (180 / pi)",
        "radians(x)": "x * (pi / 180)",
        "right_shift": "bitwise_right_shift",
        "rint": "round",
        "rollaxis": "moveaxis",
        "rot90(A)": "flip(A, axis=1).T",
        "select([x > 0], [y])": "where(x > 0, y, 0)",
        "setdiff1d(x, y)": "unique(x[~isin(x, y)])",
        "shape(A)": "A.shape",
        "sinc": "special.sinc",
        "single": "float32",
        "size(A)": "A.size",
        "trace": "linalg.trace",
        "trapezoid(y, x)": "sum(diff(x) * (y[1:] + y[:-1])) / 2",
        "tri(n)": "tril(ones((n, n)))",
        "tril_indices(n)": "nonzero(tril(ones((n, n))))",
        "triu_indices(n)": "nonzero(triu(ones((n, n))))",
        "true_divide": "divide",
        "union1d(x, y)": "unique(concat([x, y]))",
        "vander(x)": "x[:, None] ** arange(len(x))[::-1]",
        "vdot(A, A)": "vecdot(ravel(A), ravel(A))",
        "vsplit(A, n)": "split(A, n)",
    },
    "gparray.linalg": {
        "cond(A)": "linalg.norm(A, 2) / linalg.norm(A, -2)",
        "multi_dot([A, A, A])": "A @ A @ A",
    },
    "gparray.fft": {
        "fft2(A)": "fft.fftn(A, axes=(-2, -1))",
        "ifft2(A)": "fft.ifftn(A, axes=(-2, -1))",
        "irfft2(A)": "fft.irfftn(A, axes=(-2, -1))",
        "rfft2(A)": "fft.rfftn(A, axes=(-2, -1))",
    },
    "gparray.random": {
        "RandomState(n)": "random.default_rng(n)",
        "choice(x, n)": "rng.choice(x, n)",
        "exponential(2, n)": "rng.exponential(2, n)",
        "lognormal(1, 2, n)": "rng.lognormal(1, 2, n)",
        "normal(1, 2, n)": "rng.normal(1, 2, n)",
        "permutation(x)": "rng.permutation(x)",
        "rand(n, n)": "rng.random((n, n))",
        "randint(1, 7, n)": "rng.integers(1, 7, n)",
        "randn(n, n)": "rng.standard_normal((n, n))",
        "random(n)": "rng.random(n)",
        "random_sample(n)": "rng.random(n)",
        "seed(n)": "random.default_rng(n)",
        "shuffle(x)": "rng.shuffle(x)",
        "standard_normal(n)": "rng.standard_normal(n)",
        "uniform(1, 2, n)": "rng.uniform(1, 2, n)",
    },
    "gparray.random.Generator": {
        "binomial(9, 0.3, n)": "sum(rng.random((n, 9)) < 0.3, axis=1)",
        "chisquare(3, n)": "sum(rng.standard_normal((n, 3)) ** 2, axis=1)",
        "geometric(0.3, n)": "floor(rng.exponential(size=n) / -log1p(-0.3)) + 1",
        "gumbel(size=n)": "-log(rng.exponential(size=n))",
        "laplace(size=n)": "rng.exponential(size=n) - rng.exponential(size=n)",
        "logistic(size=n)": "log(rng.exponential(size=n) / rng.exponential(size=n))",
        "multivariate_normal(x, A, n)": "x + rng.normal(size=(n, len(x))) @ linalg.cholesky(A).T",
        "pareto(3, n)": "expm1(rng.exponential(size=n) / 3)",
        "rayleigh(size=n)": "sqrt(rng.exponential(2, n))",
        "standard_cauchy(n)": "rng.normal(size=n) / rng.normal(size=n)",
        "standard_exponential(n)": "rng.exponential(size=n)",
        "weibull(3, n)": "rng.exponential(size=n) ** (1 / 3)",
    },
}

_NOTES = {
    name: note
    for names, note in {
        "errstate geterr seterr": "it gives no floating-point warnings, so leave this out",
        "dtype floating integer number": "its dtypes are NumPy's, so use numpy.{}",
        "printoptions set_printoptions": "its arrays print by NumPy's options, so use numpy.{}",
        "fromfile genfromtxt load loadtxt": "use asarray(numpy.{}(file))",
        "save savetxt savez": "use numpy.{}(file, to_numpy(x))",
    }.items()
    for name in names.split()
}


def _advice(namespace: str, name: str) -> str:
    for call, equivalent in EQUIVALENTS[namespace].items():
        if call == name or call.startswith((f"{name}(", f"{name}[")):
            where = ", where rng = random.default_rng(seed)" if "rng." in equivalent else ""
            return f"; for NumPy's {call}, use {equivalent}{where}"
    if namespace == "gparray" and name in _NOTES:
        return f"; {_NOTES[name].format(name)}"
    theirs = reduce(getattr, namespace.split(".")[1:], np)
    if name.startswith("_") or name not in dir(theirs):
        return ""
    return "; NumPy has it, and to_numpy(x) and asarray(x) move arrays to it and back"


def explain_missing(namespace: str) -> Callable[[str], NoReturn]:
    """Makes a namespace's ``__getattr__``, whose AttributeError suggests what to write instead."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(f"{namespace} has no attribute {name!r}{_advice(namespace, name)}")

    return refuse
