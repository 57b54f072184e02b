from collections.abc import Callable
from typing import Any

from gparray._array import Array
from gparray._backends.base import Backend
from gparray._ops.elementwise import Elementwise
from gparray._ops.reductions import Reduction
from gparray._scheduler.forms import Along

class Table:
    array: Array
    def __init__(self, array: Array) -> None: ...

class Fused:
    operation: Elementwise | Reduction
    operands: tuple[Any, ...]
    along: Along | None
    def __init__(
        self, operation: Elementwise | Reduction, *operands: Any, along: Along | None = None
    ) -> None: ...
    @property
    def _backend(self) -> Backend: ...

class Composite:
    name: str
    build: Callable[..., Fused]
    def __init__(self, name: str, build: Callable[..., Fused]) -> None: ...
