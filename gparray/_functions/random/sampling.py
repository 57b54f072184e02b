"""One call of a distribution: the checks of its parameters, and the samples that it is built from.

A distribution is a function of a ``Sampling`` and its parameters, named as NumPy's method is.
Each parameter is a Python number or an array, so the helpers here take both.
"""

import math
import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from gparray._backends.base import Backend
from gparray._core.dtypes import EXACT, FLOAT64, INT64
from gparray._core.shapes import Shape
from gparray._functions.arguments.conversion import convert
from gparray._functions.random.integers import whole
from gparray._functions.random.parameters import holds_anywhere
from gparray._functions.random.stream import Stream
from gparray._functions.standard import elementwise
from gparray._ops import random as ops
from gparray._ops.elementwise import Elementwise
from gparray._runtime import Array

# A Python number or an Array, which share their operators.
Parameter: TypeAlias = Any
# Half the distance between uniform samples.
HALF_STEP = 2.0**-54


class Sampling(NamedTuple):
    caller: str
    stream: Stream
    shape: Shape
    backend: Backend

    def refuse(self, faults: Mapping[str, Any]) -> None:
        """Raises the first message whose condition holds. Valid arrays cost one wait in all."""
        if holds_anywhere(reduce(operator.or_, faults.values())):
            message = next(text for text, fault in faults.items() if holds_anywhere(fault))
            raise ValueError(f"{self.caller}: {message}")

    def count(self, parameter: Parameter) -> Parameter:
        """A parameter as int64. As in NumPy, a number's fraction is dropped, but not an array's."""
        if isinstance(parameter, Array) and parameter.ndim and parameter.dtype not in EXACT:
            raise TypeError(f"{self.caller}: counts must be integers, not {parameter.dtype}")
        counts = whole(self.caller, parameter)
        if isinstance(counts, Array):
            return convert(counts, INT64)
        if not -(2**63) <= counts < 2**63:
            raise OverflowError(f"{self.caller}: {counts} is out of bounds for int64")
        return counts

    def draw(self, operation: Elementwise, *parameters: Parameter) -> Array:
        return self.stream.take().samples(operation, self.shape, self.backend, *parameters)

    def uniform(self) -> Array:
        return self.draw(ops.UNIFORM[FLOAT64])

    def normal(self) -> Array:
        return self.draw(ops.NORMAL[FLOAT64])

    def exponential(self) -> Array:
        """Exponential samples that are never 0, so that they have logarithms and quotients."""
        return self.draw(ops.EXPONENTIAL[FLOAT64]) + HALF_STEP * HALF_STEP


def real(parameter: Parameter) -> Parameter:
    """A parameter as float64."""
    return convert(parameter, FLOAT64) if isinstance(parameter, Array) else float(parameter)


def is_no_probability(p: Parameter) -> Any:
    return (p < 0) | (p > 1) | (p != p)


def square_root(x: Parameter) -> Parameter:
    return elementwise.sqrt(x) if isinstance(x, Array) else math.sqrt(x)


def log_of_complement(p: Parameter) -> Parameter:
    """``log(1 - p)`` for a probability."""
    if isinstance(p, Array):
        return elementwise.log1p(-p)
    return math.log1p(-p) if p < 1 else -math.inf
