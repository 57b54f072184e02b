"""Calls that several benchmarks make."""

from collections.abc import Callable
from typing import Any

import gparray as xp


def evaluated(function: Callable[..., xp.Array], *arguments: Any) -> xp.Array:
    """The function's result, with its kernels launched."""
    result = function(*arguments)
    xp.evaluate(result)
    return result


def pool_growth(call: Callable[[], object]) -> int:
    """The bytes that one call adds to an emptied pool."""
    xp.release_memory()
    before = xp.memory_info()
    call()
    after = xp.memory_info()
    return after.used + after.cached - before.used - before.cached


def gelu(ns: Any, x: Any) -> Any:
    return 0.5 * x * (1 + ns.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


def softmax(ns: Any, x: Any) -> Any:
    powers = ns.exp(x - ns.max(x, axis=1, keepdims=True))
    return powers / ns.sum(powers, axis=1, keepdims=True)
