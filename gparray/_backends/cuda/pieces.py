"""The launches and the source of ``kernels/pieces.cuh``."""

import math
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gparray._backends.base import Pieces
from gparray._backends.cuda import limits
from gparray._backends.cuda.geometry import divide_up
from gparray._backends.cuda.headers import paste_headers

KERNEL_NAME = "gparray_copy_pieces"
# Three numbers for the target, and three for each piece.
_CAPACITY = limits.ARGUMENT_BYTES // 24 - 1


class PiecesLaunch(NamedTuple):
    word_bytes: int
    blocks: tuple[int, int]
    arguments: bytes


def pieces_source(word_bytes: int) -> str:
    return f"""{paste_headers(["pieces"])}
extern "C" __global__ void __launch_bounds__({limits.BLOCK_THREADS})
{KERNEL_NAME}(const gp::Pieces<{_CAPACITY}> pieces) {{
  gp::copy_pieces<gp::BitsOfSize<{word_bytes}>::type, {limits.BLOCK_THREADS}>(pieces);
}}
"""


def plan_pieces(target: int, pitch: int, rows: int, pieces: Pieces) -> Iterator[PiecesLaunch]:
    buffers, offsets, starts, lengths = pieces
    table = np.empty((len(buffers), 3), np.int64)
    table[:, 0] = np.fromiter([buffer.ptr for buffer in buffers], np.int64)
    if any(offsets):
        table[:, 0] += np.fromiter(offsets, np.int64)
    table[:, 1], table[:, 2] = starts, lengths
    pitch = pitch if rows > 1 else 0
    word = math.gcd(limits.PACK_BYTES, target, pitch, int(np.bitwise_or.reduce(table, None)))
    table[:, 1], table[:, 2] = starts // word, lengths // word
    head = struct.pack("<3Q", target, pitch // word, rows)
    firsts = range(0, len(table), _CAPACITY)
    for first, words in zip(firsts, np.add.reduceat(table[:, 2], firsts).tolist()):
        group = table[first : first + _CAPACITY]
        threads = divide_up(rows * words, len(group) * limits.SINGLES_PER_THREAD)
        arguments = head + group.tobytes().ljust(_CAPACITY * len(head), b"\0")
        yield PiecesLaunch(word, (divide_up(threads, limits.BLOCK_THREADS), len(group)), arguments)
