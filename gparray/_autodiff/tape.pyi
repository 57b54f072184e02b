from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from gparray._autodiff.regions import Region
from gparray._backends.base import Backend
from gparray._core.dtypes import DType
from gparray._runtime import Array

# Reads the cotangent of an operation's result, and adds to those of its operands. Its arguments are
# the result's Accumulator and the BackwardPass, typed Any because their module imports this one.
BackwardRule: TypeAlias = Callable[[Any, Any], None]
# One item for each operand of a call, which is None for a constant.
TracedOperands: TypeAlias = Sequence[Traced | None]
TapeEntry: TypeAlias = tuple[Mark, BackwardRule]

class Tape:
    entries: list[TapeEntry]
    serial: int

OPEN_TAPES: set[Tape]

class Mark:
    tapes: set[Tape]
    backend: Backend
    dtype: DType
    full_region: Region
    error: str | None

class Traced:
    mark: Mark
    region: Region

def as_traced(operand: object) -> Traced | None: ...
def new_mark(
    x: Array, traced_operands: TracedOperands, full_region: Region | None = None
) -> Mark: ...
def add_entry(result: Mark, rule: BackwardRule) -> None: ...
