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
    addresses = [buffer.ptr + offset for buffer, offset in zip(buffers, offsets)]
    # struct reads Python's integers in a third of NumPy's time.
    columns = [struct.pack(f"{len(each)}q", *each) for each in (addresses, starts, lengths)]
    table = np.stack([np.frombuffer(each, np.int64) for each in columns], axis=1)
    pitch = pitch if rows > 1 else 0
    word = math.gcd(limits.PACK_BYTES, target, pitch, int(np.bitwise_or.reduce(table, None)))
    table[:, 1:] //= word
    head = struct.pack("<3Q", target, pitch // word, rows)
    for first in range(0, len(table), _CAPACITY):
        group = table[first : first + _CAPACITY]
        words = rows * sum(lengths[first : first + _CAPACITY]) // word
        blocks = divide_up(words, len(group) * limits.BLOCK_THREADS * limits.SINGLES_PER_THREAD)
        arguments = head + group.tobytes().ljust(_CAPACITY * len(head), b"\0")
        yield PiecesLaunch(word, (blocks, len(group)), arguments)
