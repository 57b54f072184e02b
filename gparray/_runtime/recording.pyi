from typing import Any

from gparray._array import Array
from gparray._ops.elementwise import Elementwise

# It gives None for operands that must be converted first, which its Python callers never have.
def try_compute(operation: Elementwise, operands: tuple[Any, ...]) -> Array: ...
