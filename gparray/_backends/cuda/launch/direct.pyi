from collections.abc import Callable
from typing import Any

from gparray._backends.base import Buffer
from gparray._backends.cuda.launch.driver import Driver
from gparray._backends.cuda.launch.elementwise import ElementwiseLaunch
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._backends.launcher import Launcher
from gparray._core.program import Program

def plan_launches(program: Program) -> ElementwiseLaunch | ReduceLaunch: ...

class DirectBackend:
    driver: Driver
    fault: str | None
    def attach(
        self,
        driver: Driver,
        current_stream: Callable[[], Any],
        stream_number: int,
        current_allocator: Callable[[], object],
        allocator: Callable[[int], Buffer],
    ) -> None: ...
    def is_current(self) -> bool: ...
    def allocate(self, nbytes: int) -> Buffer: ...
    def allocate_here(self, nbytes: int) -> Buffer: ...
    def launcher(self, program: Program) -> Launcher: ...
    def read_bytes(self, buffer: Buffer, offset: int, count: int) -> bytes: ...
    def write_bytes(self, buffer: Buffer, offset: int, data: bytes) -> None: ...
