"""How each library takes an array, finishes its work, and gives an array back."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Adapter(NamedTuple):
    upload: Callable[[np.ndarray], Any]  # Always copies, since programs write to their arguments.
    finish: Callable[[Any], object]  # Waits for all work, given what must be computed.
    download: Callable[[Any], np.ndarray]  # Takes numbers too.


def open_library(name: str) -> Adapter:
    """Imports the library only now, since CuPy and JAX are optional and read the environment."""
    if name == "gparray":
        import gparray as xp

        return Adapter(
            lambda x: xp.asarray(x, copy=True),
            lambda _: xp.synchronize(),
            lambda x: xp.to_numpy(x) if isinstance(x, xp.Array) else np.asarray(x),
        )
    if name == "cupy":
        import cupy

        return Adapter(cupy.array, lambda _: cupy.cuda.runtime.deviceSynchronize(), cupy.asnumpy)
    if name == "jax":
        import jax

        jax.config.update("jax_enable_x64", True)
        return Adapter(jax.numpy.array, jax.block_until_ready, np.asarray)
    return Adapter(np.array, lambda _: None, np.asarray)
