from collections.abc import Sequence
from typing import Self

from gparray._core.loop_nest import LoopNest
from gparray._core.program import Program

ACCESS_NAMES: tuple[str, ...]

class Launch:
    program: Program
    argument_bytes: int
    block_threads: int
    scratch_bytes: int
    def __init__(self, program: Program) -> None: ...
    def plan_at(self, nest: LoopNest, offsets: Sequence[int]) -> Self: ...
    def starts(self, nest: LoopNest, offsets: Sequence[int]) -> list[int]: ...
    def pack(self, addresses: Sequence[int], scalars: Sequence[bytes]) -> bytes: ...
    @property
    def grids(self) -> list[tuple[int, int]]: ...
