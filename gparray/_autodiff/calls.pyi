from collections.abc import Callable, Sequence
from typing import Any

from gparray._autodiff.backward import Accumulator, BackwardPass
from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.tape import Traced, TracedOperands
from gparray._ops.derivatives import Partial
from gparray._ops.elementwise import Elementwise
from gparray._ops.library import Library
from gparray._ops.reductions import Reduction
from gparray._runtime import Array

def needed_values(derivative: Partial) -> tuple[int, ...]: ...

class Call:
    def wanted(self, backward: BackwardPass) -> list[tuple[Traced, int, Partial]]: ...
    def value(self, index: int) -> Any: ...

def record_call(
    record: Elementwise | Reduction | Library,
    operands: Sequence[Any],
    traced_operands: TracedOperands,
    result: Array,
    rule: Callable[[Call, Accumulator, BackwardPass], None],
) -> None: ...
def are_plain(operands: tuple[Any, ...]) -> bool: ...
def run_elementwise(operation: Elementwise, operands: tuple[Any, ...]) -> Array: ...
def apply_derivative(
    derivative: Partial, g: Array, mask: Array | None, given: list[Any]
) -> Cotangent: ...
