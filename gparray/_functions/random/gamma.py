"""The gamma distribution, and those that are built from it."""

from typing import NamedTuple

from gparray._functions.random.sampling import Parameter, Sampling
from gparray._functions.standard.elementwise import exp, maximum, sqrt, where
from gparray._ops.random import GAMMA
from gparray._runtime import Array

# In this unit, the decay is finite even for a subnormal shape.
DECAY_UNIT = 2.0**64


class GammaParts(NamedTuple):
    """Gamma samples as ``bulk * exp(-decay * DECAY_UNIT)``.

    For a small shape the product underflows, but the parts still give the ratio of two samples.
    """

    bulk: Array
    decay: Parameter  # The number 0 if the shape is a number of at least 1.


def gamma_parts(call: Sampling, shape: Parameter) -> GammaParts:
    """Below 1, a sample is one of shape + 1 times a uniform sample to the power of 1 / shape."""
    is_small = shape < 1
    bulk = call.draw(GAMMA, shape + is_small)
    if is_small is False:
        call.stream.take()  # The next call's samples then do not depend on this shape.
        return GammaParts(bulk, 0)
    return GammaParts(bulk, where(is_small, call.exponential(), 0.0) / (abs(shape) * DECAY_UNIT))


def decayed(bulk: Array, decay: Parameter) -> Array:
    return bulk * exp(decay * -DECAY_UNIT) if isinstance(decay, Array) else bulk


def gamma_samples(call: Sampling, shape: Parameter) -> Array:
    return decayed(*gamma_parts(call, shape))


def _gamma_ratios(call: Sampling, above: Parameter, below: Parameter) -> Array:
    first, second = gamma_parts(call, above), gamma_parts(call, below)
    return decayed(first.bulk / second.bulk, first.decay - second.decay)


def standard_gamma(call: Sampling, shape: Parameter) -> Array:
    call.refuse({"shape < 0": shape < 0})
    return gamma_samples(call, shape)


def gamma(call: Sampling, shape: Parameter, scale: Parameter) -> Array:
    call.refuse({"shape < 0": shape < 0, "scale < 0": scale < 0})
    samples: Array = gamma_samples(call, shape) * scale
    return samples


def beta(call: Sampling, a: Parameter, b: Parameter) -> Array:
    call.refuse({"a <= 0": a <= 0, "b <= 0": b <= 0})
    odds = _gamma_ratios(call, b, a)
    # A sum with 1 would skip every other number just below 1.
    lesser = where(odds < 1, odds, 1.0) / (1 + odds)
    return where(odds < 1, 1 - lesser, lesser)


def chisquare(call: Sampling, df: Parameter) -> Array:
    call.refuse({"df <= 0": df <= 0})
    return 2 * gamma_samples(call, df / 2)


def f(call: Sampling, dfnum: Parameter, dfden: Parameter) -> Array:
    call.refuse({"dfnum <= 0": dfnum <= 0, "dfden <= 0": dfden <= 0})
    samples: Array = _gamma_ratios(call, dfnum / 2, dfden / 2) * dfden / dfnum
    return samples


def standard_t(call: Sampling, df: Parameter) -> Array:
    call.refuse({"df <= 0": df <= 0})
    bulk, decay = gamma_parts(call, df / 2)
    return decayed(call.normal() * sqrt(df / 2 / bulk), decay * -0.5)


def _noncentral(call: Sampling, df: Parameter, nonc: Parameter) -> Array:
    """A chi-square sample with 2 N more degrees of freedom, where N is Poisson of mean nonc / 2.

    If the Poisson process's first event comes in time, there are at least two more degrees. One of
    them can then be a shifted normal sample, which takes all the rest of ``nonc``.
    """
    rest = maximum(nonc - 2 * call.exponential(), 0.0)
    shifted = where(rest == 0, 0.0, call.normal() + sqrt(rest))
    return 2 * gamma_samples(call, (df + (rest != 0)) / 2) + shifted * shifted


def noncentral_chisquare(call: Sampling, df: Parameter, nonc: Parameter) -> Array:
    call.refuse({"df <= 0": df <= 0, "nonc < 0": nonc < 0})
    return _noncentral(call, df, nonc)


def noncentral_f(call: Sampling, dfnum: Parameter, dfden: Parameter, nonc: Parameter) -> Array:
    call.refuse({"dfnum <= 0": dfnum <= 0, "dfden <= 0": dfden <= 0, "nonc < 0": nonc < 0})
    ratios = _noncentral(call, dfnum, nonc) / gamma_samples(call, dfden / 2)
    samples: Array = ratios * (dfden / 2) / dfnum
    return samples
