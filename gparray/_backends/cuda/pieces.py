"""The launches and the source of ``kernels/pieces.cuh``."""

import math
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gparray._backends.base import Piece
from gparray._backends.cuda import limits
from gparray._backends.cuda.headers import paste_headers

KERNEL_NAME = "gparray_copy_pieces"
# Three numbers for the target, and three for each piece.
_CAPACITY = limits.ARGUMENT_BYTES // 24 - 1
_LAYOUT = struct.Struct(f"<{3 * (_CAPACITY + 1)}Q")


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


def plan_pieces(
    target: int, pitch: int, rows: int, pieces: Sequence[Piece]
) -> Iterator[PiecesLaunch]:
    for first in range(0, len(pieces), _CAPACITY):
        group = pieces[first : first + _CAPACITY]
        given = [target, pitch if rows > 1 else 0, 0]
        for buffer, offset, start, length in group:
            given += (buffer.ptr + offset, start, length)
        word = math.gcd(limits.PACK_BYTES, *given)
        numbers = [number // word for number in given]
        numbers[::3], numbers[2] = given[::3], rows
        words = rows * sum(numbers[5::3])
        blocks = -(-words // (len(group) * limits.BLOCK_THREADS * limits.SINGLES_PER_THREAD))
        padding = [0] * 3 * (_CAPACITY - len(group))
        yield PiecesLaunch(word, (blocks, len(group)), _LAYOUT.pack(*numbers, *padding))
