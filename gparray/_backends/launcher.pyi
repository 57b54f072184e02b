from collections.abc import Sequence

from gparray._backends.base import Backend, Buffer
from gparray._core.loop_nest import LoopNest
from gparray._core.program import Program

class Launcher:
    def __init__(self, backend: Backend, program: Program) -> None: ...
    def __call__(
        self,
        nest: LoopNest,
        buffers: list[Buffer],
        offsets: Sequence[int],
        scalars: Sequence[bytes],
    ) -> None: ...

class PythonLauncher(Launcher): ...
