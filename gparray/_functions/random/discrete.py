"""The distributions of counts. Their parameters come as they were given, and samples are int64."""

import math

from gparray._core.dtypes import INT64
from gparray._functions.arguments.conversion import convert
from gparray._functions.random.gamma import gamma_samples
from gparray._functions.random.sampling import (
    Parameter,
    Sampling,
    is_no_probability,
    log_of_complement,
    real,
    square_root,
)
from gparray._functions.standard.elementwise import exp, log1p, minimum, where
from gparray._ops import random as ops
from gparray._runtime import Array

# As in NumPy, this leaves ten standard deviations below the largest int64.
LARGEST_MEAN = 2.0**63 - 10 * math.sqrt(2.0**63)


def poisson(call: Sampling, lam: Parameter) -> Array:
    lam = real(lam)
    call.refuse(
        {"lam < 0 or lam is NaN": (lam < 0) | (lam != lam), "lam is too large": lam > LARGEST_MEAN}
    )
    return call.draw(ops.POISSON, lam)


def binomial(call: Sampling, n: Parameter, p: Parameter) -> Array:
    n, p = call.count(n), real(p)
    call.refuse({"p < 0, p > 1 or p is NaN": is_no_probability(p), "n < 0": n < 0})
    return call.draw(ops.BINOMIAL, n, p)


def negative_binomial(call: Sampling, n: Parameter, p: Parameter) -> Array:
    n, p = real(n), real(p)
    call.refuse(
        {
            "n <= 0 or n is NaN": (n <= 0) | (n != n),
            "p <= 0, p > 1 or p is NaN": is_no_probability(p) | (p == 0),
            "n is too large, or p too small, for int64": (
                (1 - p) * (n + 10 * square_root(abs(n))) > LARGEST_MEAN * p
            ),
        }
    )
    means = where(p == 1, 0.0, gamma_samples(call, n) * ((1 - p) / p))
    return call.draw(ops.POISSON, minimum(means, LARGEST_MEAN))


def hypergeometric(call: Sampling, ngood: Parameter, nbad: Parameter, nsample: Parameter) -> Array:
    ngood, nbad, nsample = map(call.count, (ngood, nbad, nsample))
    call.refuse(
        {
            "ngood < 0": ngood < 0,
            "nbad < 0": nbad < 0,
            "nsample < 0": nsample < 0,
            "ngood + nbad is out of bounds for int64": ngood > 2**63 - 1 - nbad,
            "ngood + nbad < nsample": ngood + nbad < nsample,
        }
    )
    return call.draw(ops.HYPERGEOMETRIC, ngood, nbad, nsample)


def _trials(call: Sampling, log_of_failure: Parameter) -> Array:
    """The number of trials up to the first success. Like NumPy's, it stops at the largest int64."""
    failures = call.exponential() / abs(log_of_failure)
    return where(failures < 2.0**63, convert(failures, INT64) + 1, 2**63 - 1)


def geometric(call: Sampling, p: Parameter) -> Array:
    p = real(p)
    call.refuse({"p <= 0, p > 1 or p is NaN": is_no_probability(p) | (p == 0)})
    return _trials(call, log_of_complement(p))


def logseries(call: Sampling, p: Parameter) -> Array:
    """Kemp (1981): a geometric sample whose chance of success is ``(1 - p) ** uniform``."""
    p = real(p)
    call.refuse({"p < 0, p >= 1 or p is NaN": is_no_probability(p) | (p == 1)})
    return _trials(call, log1p(-exp(call.uniform() * log_of_complement(p))))


def zipf(call: Sampling, a: Parameter) -> Array:
    a = real(a)
    call.refuse({"a <= 1 or a is NaN": (a <= 1) | (a != a)})
    return call.draw(ops.ZIPF, a)
