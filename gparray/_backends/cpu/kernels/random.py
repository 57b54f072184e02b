"""NumPy versions of the samples in ``kernels/random.cuh``.

Every element of a block has the same key and draw, so only their first elements are read.
"""

import math
from functools import partial

import numpy as np

from gparray._core.dtypes import DType, HostArray

_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
_KEY_STEPS = np.arange(10, dtype=np.uint32)[:, None] * np.array([0x9E3779B9, 0xBB67AE85], np.uint32)
_LOW_HALF = 0xFFFFFFFF
# Up to this many blocks, Python's integers are quicker than NumPy's sixty calls.
_FEW_BLOCKS = 6


def _halves(words: HostArray) -> HostArray:
    """A view whose last axis has the low half of each word, and then the high one."""
    return words[..., None].view(np.uint32)


def _one_block(round_keys: list[list[int]], draw: int, block: int) -> tuple[int, int]:
    (first_factor,), (second_factor,) = _MULTIPLIERS.tolist()
    a, b, c, d = block & _LOW_HALF, block >> 32, draw & _LOW_HALF, draw >> 32
    for low_key, high_key in round_keys:
        first, second = a * first_factor, c * second_factor
        a, c = second >> 32 ^ b ^ low_key, first >> 32 ^ d ^ high_key
        b, d = second & _LOW_HALF, first & _LOW_HALF
    return b << 32 | a, d << 32 | c


def philox(key: HostArray, draw: HostArray, blocks: HostArray) -> HostArray:
    """Computes Philox4x32-10, and gives a row of two 64-bit words for each block number."""
    round_keys = _halves(key[:1]) + _KEY_STEPS
    if len(blocks) <= _FEW_BLOCKS:
        compute = partial(_one_block, round_keys.tolist(), int(draw[0]))
        return np.array(list(map(compute, blocks.tolist())), np.uint64)
    state = np.stack([blocks.view(np.uint64), np.broadcast_to(draw[0], blocks.shape)])
    multiplied, carried = state & _LOW_HALF, state >> 32
    for round_key in round_keys.astype(np.uint64)[..., None]:
        multiplied *= _MULTIPLIERS
        products = multiplied[::-1]
        carried ^= products >> 32
        carried ^= round_key
        products &= _LOW_HALF
        multiplied, carried = carried, products
    return np.ascontiguousarray((carried << 32 | multiplied).T)


def _parts(key: HostArray, draw: HostArray, positions: HostArray, part: str) -> HostArray:
    """Views the stream of Philox blocks as an array of dtype ``part``, and indexes it."""
    shift = (16 // np.dtype(part).itemsize).bit_length() - 1
    blocks = positions >> shift
    first, last = blocks.min(), blocks.max()
    if last - first < len(blocks):  # Neighbours share blocks.
        blocks, places = np.arange(first, last + 1), positions - (first << shift)
    else:
        places = np.arange(len(blocks)) << shift | positions & ((1 << shift) - 1)
    parts: HostArray = philox(key, draw, blocks).view(part).take(places)
    return parts


def uniform(key: HostArray, draw: HostArray, positions: HostArray, out: HostArray) -> None:
    digits = np.finfo(out.dtype).nmant + 1
    out[...] = _parts(key, draw, positions, f"u{out.itemsize}") >> (8 * out.itemsize - digits)
    out *= 2.0**-digits


def _multiply_high(a: HostArray, b: HostArray) -> HostArray:
    a_low, a_high, b_low, b_high = a & _LOW_HALF, a >> 32, b & _LOW_HALF, b >> 32
    middle = a_high * b_low + (a_low * b_low >> 32)
    carry = (a_low * b_high + (middle & _LOW_HALF)) >> 32
    high: HostArray = a_high * b_high + (middle >> 32) + carry
    return high


def integer(
    key: HostArray, draw: HostArray, positions: HostArray, largest: HostArray, out: HostArray
) -> None:
    """Draws unbiased integers by Lemire's rejection method. Each retry uses the next key."""
    counts, words = largest + 1, _parts(key, draw, positions, "u8")
    (unfair,) = np.nonzero(words * counts < counts)
    while unfair.size:
        key, own = key[:1] + 1, counts[unfair]
        unfair = unfair[words[unfair] * own < (0 - own) % own]
        if unfair.size:
            words[unfair] = _parts(key, draw, positions[unfair], "u8")
    out[...] = np.where(counts, _multiply_high(words, counts), words)


def _exponential_of(words: HostArray, dtype: DType) -> HostArray:
    samples: HostArray = 0 - np.log((words | 1).astype(dtype) * 2.0**-64)
    return samples


def exponential(key: HostArray, draw: HostArray, positions: HostArray, out: HostArray) -> None:
    out[...] = _exponential_of(_parts(key, draw, positions, "u8"), out.dtype)


def normal_of(
    radius: HostArray, angle: HostArray, is_second: HostArray | int, dtype: DType
) -> HostArray:
    """One of the two samples of the Box-Muller transform, by the lowest bit of ``is_second``."""
    angle, bits = angle.view(np.int64), np.finfo(dtype).nmant
    turns = (angle & ((1 << bits) - 1) | 1).astype(dtype) * 2.0**-bits - 0.5
    x = turns * (math.pi / 2)
    side = np.where((angle ^ is_second) & 1, np.sin(x), np.cos(x))
    sign = (1 - (angle >> (bits - 1) & 2)).astype(dtype)
    samples: HostArray = np.sqrt(2 * _exponential_of(radius, dtype)) * sign * side
    return samples


def normal(key: HostArray, draw: HostArray, positions: HostArray, out: HostArray) -> None:
    """Draws normal samples. Each pair of positions shares a radius and an angle."""
    pairs = _parts(key, draw, positions >> 1, f"V{2 * out.itemsize}")
    words = pairs.view(np.uint64).reshape(len(out), -1)
    out[...] = normal_of(words[:, 0], words[:, -1], positions, out.dtype)
