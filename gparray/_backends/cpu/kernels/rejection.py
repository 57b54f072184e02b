"""NumPy versions of the samples in ``kernels/random_continuous.cuh`` and ``random_discrete.cuh``.

Those headers name the methods. Here an attempt takes a Philox block and the parameters for each
element that still lacks a sample, and gives candidates and whether each is accepted.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from gparray._backends.cpu.kernels.random import normal_of, philox
from gparray._core.dtypes import FLOAT64, HostArray

Outcome: TypeAlias = tuple[HostArray, HostArray]
Attempt: TypeAlias = Callable[..., Outcome]
# The probability exp(exponent) / sqrt(spread), as its exponent and its spread.
Chance: TypeAlias = tuple[HostArray | float, HostArray]

_SEARCHED_MEAN, _SEARCHED_ITEMS, _LONGEST_SEARCH = 20, 32, 100
_SMALL_SPREADS = np.array([(math.factorial(k) / k**k) ** 2 for k in range(10)])


def _until_accepted(
    attempt: Attempt,
    key: HostArray,
    draw: HostArray,
    positions: HostArray,
    *parameters: HostArray,
    out: HostArray,
) -> None:
    waiting = np.arange(len(out))
    while waiting.size:
        out[waiting], is_accepted = attempt(philox(key, draw, positions), *parameters)
        (again,) = np.nonzero(~is_accepted)
        waiting, positions, key = waiting[again], positions[again], key[:1] + 1
        parameters = tuple(each[again] for each in parameters)


def _either(is_first: HostArray, first: Attempt, second: Attempt, *given: HostArray) -> Outcome:
    """Makes one of two attempts at a count for each element."""
    counts, is_accepted = np.empty(len(is_first), np.int64), np.empty_like(is_first)
    for attempt, is_own in ((first, is_first), (second, ~is_first)):
        if is_own.all():
            return attempt(*given)
        if is_own.any():
            counts[is_own], is_accepted[is_own] = attempt(*(each[is_own] for each in given))
    return counts, is_accepted


def _open_fractions(blocks: HostArray) -> HostArray:
    """Two rows of uniform samples, which are neither 0 nor 1."""
    fractions: HostArray = ((blocks.T >> 12).astype(FLOAT64, order="C") + 0.5) * 2.0**-52
    return fractions


def _gamma(blocks: HostArray, shape: HostArray) -> Outcome:
    d, angle = shape - 1 / 3, blocks[:, 1] >> 32
    x = normal_of(blocks[:, 0], angle << 21 | angle & 1, 0, FLOAT64)
    u, t = (blocks[:, 1].astype(np.uint32) + 0.5) * 2.0**-32, 1 / (3 * np.sqrt(d)) * x
    root = 1 + t
    is_accepted = ~((1 - u) * np.minimum(root, 1) <= x * x * t * t * (1 / 12))
    (unsure,) = np.nonzero(~is_accepted)
    t = t[unsure]
    remainder = np.log1p(t) - t * (1 - t * (0.5 - t * (1 / 3)))
    is_accepted[unsure] = np.log(u[unsure]) < 3 * (d[unsure] * remainder)
    return d * (root * root * root), is_accepted


def _von_mises(blocks: HostArray, kappa: HostArray) -> Outcome:
    least = 0.5 + 0.25 / (np.sqrt(0.25 + kappa * kappa) + kappa)
    turn, u = _open_fractions(blocks)
    t = np.sqrt(0.5 * least / (0.5 * least + kappa)) * np.tan((turn - 0.5) * math.pi)
    c = least + 2 * (kappa * t * t / (1 + t * t))
    return 2 * np.arctan(t), ~(u > c * np.exp(1 - c))


def _search(blocks: HostArray, chance: HostArray, ratio: Callable[[int], HostArray]) -> Outcome:
    """Inverts a distribution, given the chance of 0 and each ratio of those of k + 1 and k."""
    rest, counts = _open_fractions(blocks)[0], np.zeros(len(blocks), np.int64)
    for k in range(_LONGEST_SEARCH):
        is_beyond = rest >= chance
        if not is_beyond.any():
            break
        counts += is_beyond
        rest -= chance
        chance = chance * ratio(k)
    return counts, counts < _LONGEST_SEARCH


def _poisson_chance(k: HostArray, excess: HostArray, mean: HostArray) -> Chance:
    exponent = excess - k * np.log1p(np.maximum(excess / mean, 2.0**-53 - 1))
    r, is_small = 1 / k, k < len(_SMALL_SPREADS)
    s = r * r
    stirling = r * (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680))))
    small_spread = _SMALL_SPREADS.take(k.astype(np.int64), mode="clip")
    return exponent - np.where(is_small, k, stirling), np.where(
        is_small, small_spread, math.tau * k
    )


def _all_of(*chances: Chance) -> Chance:
    exponent, spread = chances[0]
    for other_exponent, other_spread in chances[1:]:
        exponent, spread = exponent + other_exponent, spread * other_spread
    return exponent, spread


def _is_below_ratio(height: HostArray, a: Chance, b: Chance) -> HostArray:
    is_below: HostArray = height * height * a[1] <= np.exp(2 * (a[0] - b[0])) * b[1]
    return is_below


def _count(whole: HostArray, step: HostArray) -> HostArray:
    count: HostArray = whole.astype(np.int64) + step.astype(np.int64)
    return count


def _small_poisson(blocks: HostArray, mean: HostArray) -> Outcome:
    return _search(blocks, np.exp(-mean), lambda k: mean * (1 / (k + 1)))


def _large_poisson(blocks: HostArray, mean: HostArray) -> Outcome:
    part, whole = np.modf(mean)
    b = 0.931 + 2.53 * np.sqrt(mean)
    a, (u, v) = 0.02483 * b - 0.059, _open_fractions(blocks)
    r = 1 / (0.5 - abs(u - 0.5))
    step = np.floor((2 * a * r + b) * (u - 0.5) + part + 0.43)
    chance = _poisson_chance(whole + step, step - part, mean)
    height, slope = v * (1.1239 + 1.1328 / (b - 3.4)), a * r * r + b
    is_sure = (r <= 1 / 0.07) & (v <= 0.9277 - 3.6224 / (b - 2))
    is_below = (whole + step >= 0) & _is_below_ratio(height, chance, (0, slope * slope))
    return _count(whole, step), is_sure | is_below


def _poisson(blocks: HostArray, mean: HostArray) -> Outcome:
    return _either(mean >= _SEARCHED_MEAN, _large_poisson, _small_poisson, blocks, mean)


def _small_binomial(blocks: HostArray, n: HostArray, p: HostArray) -> Outcome:
    odds = p / (1 - p)
    return _search(blocks, np.exp(n * np.log1p(-p)), lambda k: (n - k) * odds * (1 / (k + 1)))


def _large_binomial(blocks: HostArray, n: HostArray, p: HostArray) -> Outcome:
    mean = n * p
    (part, whole), deviation = np.modf(mean), np.sqrt(mean * (1 - p))

    def chance(step: HostArray) -> Chance:
        return _all_of(
            _poisson_chance(whole + step, step - part, mean),
            _poisson_chance(n - whole - step, part - step, n - mean),
        )

    b = 1.15 + 2.53 * deviation
    a, (u, v) = 0.0248 * b - 0.0873 + 0.01 * p, _open_fractions(blocks)
    r = 1 / (0.5 - abs(u - 0.5))
    step, slope = np.floor((2 * a * r + b) * (u - 0.5) + part + 0.5), a * r * r + b
    hat = _all_of(chance(np.floor(part + p)), (0, slope * slope))
    is_sure = (r <= 1 / 0.07) & (v <= 0.92 - 4.2 / b)
    is_below = _is_below_ratio(v * ((2.83 + 5.1 / b) * deviation), chance(step), hat)
    return _count(whole, step), (whole + step >= 0) & (whole + step <= n) & (is_sure | is_below)


def _binomial(blocks: HostArray, n: HostArray, p: HostArray) -> Outcome:
    trials, rarer = n.astype(FLOAT64), np.minimum(p, 1 - p)
    is_large = trials * rarer >= _SEARCHED_MEAN
    counts, is_accepted = _either(is_large, _large_binomial, _small_binomial, blocks, trials, rarer)
    return np.where(p > 0.5, n - counts, counts), is_accepted


def _small_overlap(blocks: HostArray, few: HostArray, many: HostArray, total: HostArray) -> Outcome:
    first, neither = np.ones_like(few), total - few - many
    for j in range(int(few.max())):
        first *= np.where(j < few, (total - many - j) / (total - j), 1)
    return _search(blocks, first, lambda k: (few - k) * (many - k) / ((k + 1) * (neither + k + 1)))


def _large_overlap(blocks: HostArray, few: HostArray, many: HostArray, total: HostArray) -> Outcome:
    neither, share = total - few - many, many / total
    mean = few * share
    (part, whole), variance = np.modf(mean), mean * (1 - share) * (total - few) / (total - 1)

    def chance(step: HostArray) -> Chance:
        k, excess = whole + step, step - part
        return _all_of(
            _poisson_chance(k, excess, mean),
            _poisson_chance(neither + k, excess, neither + mean),
            _poisson_chance(few - k, -excess, few - mean),
            _poisson_chance(many - k, -excess, many - mean),
        )

    width = 1.7155277699214135 * np.sqrt(variance + 0.5) + 0.8989161620588988
    u, v = _open_fractions(blocks)
    step = np.floor(part + 0.5 + width * (v - 0.5) / u)
    peak = chance(np.floor((few + 1) * (many + 1) / (total + 2)) - whole)
    is_possible = (whole + step >= 0) & (whole + step <= few)
    return _count(whole, step), is_possible & _is_below_ratio(u * u, chance(step), peak)


def _hypergeometric(
    blocks: HostArray, good: HostArray, bad: HostArray, taken: HostArray
) -> Outcome:
    total = good + bad
    kind, side = np.minimum(good, bad), np.minimum(taken, total - taken)
    sizes = np.array([np.minimum(kind, side), np.maximum(kind, side), total], FLOAT64)
    is_small = sizes[0] <= _SEARCHED_ITEMS
    counts, is_accepted = _either(is_small, _small_overlap, _large_overlap, blocks, *sizes)
    counts = np.where(kind < good, side - counts, counts)
    return np.where(side < taken, good - counts, counts), is_accepted


def _zipf(blocks: HostArray, a: HostArray) -> Outcome:
    power, (u, v) = a - 1, _open_fractions(blocks)
    k = np.floor(np.exp(-np.log1p(u * np.expm1(-63 * math.log(2) * power)) / power))
    is_below = v * k * np.expm1(-power * np.log1p(1 / k)) >= np.expm1(-math.log(2) * power)
    return k.astype(np.int64), (k < 2) | (k < 2.0**63) & is_below


gamma = partial(_until_accepted, _gamma)
von_mises = partial(_until_accepted, _von_mises)
poisson = partial(_until_accepted, _poisson)
binomial = partial(_until_accepted, _binomial)
hypergeometric = partial(_until_accepted, _hypergeometric)
zipf = partial(_until_accepted, _zipf)
