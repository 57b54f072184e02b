"""A Dask array as the other operand. Reading it would compute all of it, so Dask gets the call."""

import importlib

from gparray._api.array import Array


def is_dask(obj: object) -> bool:
    return type(obj).__module__.startswith("dask.array")


def register() -> bool:
    """Dask leaves arrays that it does not know to their own methods. False if it knew ours."""
    chunk_types = importlib.import_module("dask.array.chunk_types")
    if chunk_types.is_valid_chunk_type(Array):
        return False
    chunk_types.register_chunk_type(Array)
    return True
