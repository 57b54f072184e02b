"""Continuous distributions that are formulas of uniform, normal or exponential samples."""

import math

from gparray._functions.random.sampling import HALF_STEP, Parameter, Sampling
from gparray._functions.standard.elementwise import clip, exp, expm1, log, round, sqrt, tan, where
from gparray._ops.random import VON_MISES
from gparray._runtime import Array


def laplace(call: Sampling, loc: Parameter, scale: Parameter) -> Array:
    call.refuse({"scale < 0": scale < 0})
    sizes = call.exponential()
    samples: Array = where(call.uniform() < 0.5, -sizes, sizes) * scale + loc
    return samples


def gumbel(call: Sampling, loc: Parameter, scale: Parameter) -> Array:
    call.refuse({"scale < 0": scale < 0})
    samples: Array = loc - log(call.exponential()) * scale
    return samples


def logistic(call: Sampling, loc: Parameter, scale: Parameter) -> Array:
    call.refuse({"scale < 0": scale < 0})
    u = call.uniform()
    samples: Array = log((u + HALF_STEP) / (1 - u - HALF_STEP)) * scale + loc
    return samples


def standard_cauchy(call: Sampling) -> Array:
    return tan((call.uniform() - 0.5 + HALF_STEP) * math.pi)


def rayleigh(call: Sampling, scale: Parameter) -> Array:
    call.refuse({"scale < 0": scale < 0})
    samples: Array = sqrt(2 * call.exponential()) * scale
    return samples


def pareto(call: Sampling, a: Parameter) -> Array:
    call.refuse({"a <= 0": a <= 0})
    return expm1(call.exponential() / a)


def power(call: Sampling, a: Parameter) -> Array:
    call.refuse({"a <= 0": a <= 0})
    return exp(-call.exponential() / a)


def weibull(call: Sampling, a: Parameter) -> Array:
    call.refuse({"a < 0": a < 0})
    return where(a == 0, 0.0, exp(log(call.exponential()) / a))


def triangular(call: Sampling, left: Parameter, mode: Parameter, right: Parameter) -> Array:
    call.refuse(
        {"left > mode": left > mode, "mode > right": mode > right, "left == right": left == right}
    )
    u, span = call.uniform(), right - left
    rising, falling = (mode - left) / span, (right - mode) / span
    is_rising = u < rising
    reach = sqrt(where(is_rising, u * rising, (1 - u) * falling)) * span
    return clip(where(is_rising, left + reach, right - reach), left, right)


def wald(call: Sampling, mean: Parameter, scale: Parameter) -> Array:
    """Michael, Schucany and Haas (1976). The two roots are ``mean`` times and over one factor."""
    call.refuse({"mean <= 0": mean <= 0, "scale <= 0": scale <= 0})
    z = call.normal()
    half = z * z * (mean / scale / 2)
    factor = 1 + half + sqrt(half) * sqrt(half + 2)
    return where(call.uniform() * (1 + factor) < 1, factor * mean, mean / factor)


def vonmises(call: Sampling, mu: Parameter, kappa: Parameter) -> Array:
    call.refuse({"kappa < 0": kappa < 0})
    angles = call.draw(VON_MISES, kappa) + mu
    return clip(angles - round(angles * (1 / math.tau)) * math.tau, -math.pi, math.pi)
