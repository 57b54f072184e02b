from typing import Any

from gparray._backends.base import Backend
from gparray._core.shapes import Shape
from gparray._ops.elementwise import Elementwise
from gparray._runtime import Array

def run_unfused(
    operation: Elementwise, operands: tuple[Any, ...], shape: Shape, backend: Backend
) -> Array: ...
