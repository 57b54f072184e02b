"""Calls that several benchmarks make."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import gparray as xp
from gparray._ops.elementwise import BY_NAME, Elementwise


def elementwise_functions(*namespaces: ModuleType) -> dict[str, Elementwise]:
    """The namespaces' elementwise functions that compute something, with their records."""
    names = [name for namespace in namespaces for name in namespace.__all__ if name in BY_NAME]
    return {name: BY_NAME[name] for name in names if name not in ("astype", "copy")}


def evaluated(function: Callable[..., xp.Array], *arguments: Any) -> xp.Array:
    """The function's result, with its kernels launched."""
    result = function(*arguments)
    xp.evaluate(result)
    return result


def pool_growth(call: Callable[[], object]) -> int:
    """How many bytes the memory pool grows by in one call, starting from an empty cache."""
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
