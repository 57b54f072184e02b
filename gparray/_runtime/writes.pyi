from typing import Any

from gparray._array import Array
from gparray._ops.elementwise import Elementwise

def check_writable(target: Array) -> int: ...
def fill(target: Array, number: float) -> Array: ...
def check_update(
    target: Array, operation: Elementwise, operands: tuple[Any, ...], any_cast: bool
) -> None: ...
