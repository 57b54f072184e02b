"""The launches and the source of ``kernels/join.cuh``."""

import math
import struct
from collections.abc import Iterator
from operator import add, mul
from typing import NamedTuple

from gparray._backends.base import JoinParts
from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers

KERNEL_NAME = "gparray_join"
_SOURCE_BYTES = 8
_PLACE = struct.Struct("<2q")
# The table is uploaded, since a launch's arguments would hold a sixteenth as many parts.
_CAPACITY = limits.QUEUED_UPLOAD_BYTES // (_SOURCE_BYTES + _PLACE.size)
_BLOCK_WORDS = limits.BLOCK_THREADS * limits.SINGLES_PER_THREAD


class JoinLaunch(NamedTuple):
    word_bytes: int
    blocks: tuple[int, int]
    table: bytes  # The kernel takes the address of a copy on the device, and then the arguments.
    arguments: tuple[int, ...]


def join_source(word_bytes: int) -> str:
    return f"""{paste_headers(["join"])}
extern "C" __global__ void __launch_bounds__({limits.BLOCK_THREADS}) {KERNEL_NAME}(
    const void* const* table, gp::int64 first, char* target, gp::int64 pitch, gp::int64 rows) {{
  using Word = gp::BitsOfSize<{word_bytes}>::type;
  gp::copy_parts<Word, {limits.BLOCK_THREADS}>(table, first, target, pitch, rows);
}}
"""


def plan_join(target: int, pitch: int, rows: int, parts: JoinParts) -> Iterator[JoinLaunch]:
    buffers, offsets, counts, starts, lengths = parts
    addresses = [buffer.ptr for buffer in buffers]
    sources = struct.pack(
        f"<{len(buffers)}q", *(map(add, addresses, offsets) if any(offsets) else addresses)
    )
    runs, number = [], 0
    for count, start, length in zip(counts, starts, lengths):
        runs.append(_PLACE.pack(start - number * length, length) * count)
        number += count
    places = b"".join(runs)

    pitch, low_bytes = pitch if rows > 1 else 0, set(sources[::_SOURCE_BYTES])
    word = math.gcd(limits.PACK_BYTES, target, pitch, *low_bytes, *starts, *lengths)
    # Blocks for the mean would starve a long part, and for the longest would mostly idle.
    middle = math.isqrt(sum(map(mul, counts, lengths)) // number * max(lengths))
    blocks = -(-rows * middle // (word * _BLOCK_WORDS))
    for first in range(0, number, _CAPACITY):
        stop = min(first + _CAPACITY, number)
        table = sources[first * _SOURCE_BYTES : stop * _SOURCE_BYTES]
        table += places[first * _PLACE.size : stop * _PLACE.size]
        yield JoinLaunch(word, (blocks, stop - first), table, (first, target, pitch, rows))
