from collections.abc import Callable, Sequence
from typing import Any

from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.tape import Traced
from gparray._backends.base import Backend
from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._runtime import Array

class ArrayInfo:
    traced: Traced | None
    shape: Shape
    dtype: DType
    backend: Backend

    def __init__(self, x: Array) -> None: ...

class ForwardPass:
    result: Any
    aux: Any
    outputs: Any
    def __init__(
        self, caller: str, function: Callable[..., Any], primals: Sequence[Any], has_aux: bool
    ) -> None: ...
    def pull_back(self, cotangents: Any, *, is_last: bool) -> Any: ...
    def gradients(self, seeds: Sequence[tuple[ArrayInfo, Cotangent]], *, is_last: bool) -> Any: ...

def describe(returned: Any) -> str: ...
def to_cotangent(info: ArrayInfo, given: Any, path: str, owner: str) -> Array: ...
