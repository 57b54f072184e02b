from typing import Any

from gparray._array import Array
from gparray._ops.library import Library

def call(routine: Library, operands: tuple[Any, ...]) -> list[Array]: ...
