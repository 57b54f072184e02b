"""A Dask array as the other operand. Reading it would compute all of it, so Dask gets the call."""

import importlib


def register(array_class: type) -> bool:
    """Dask leaves arrays that it does not know to their own methods. False if it knew ours."""
    chunk_types = importlib.import_module("dask.array.chunk_types")
    if chunk_types.is_valid_chunk_type(array_class):
        return False
    chunk_types.register_chunk_type(array_class)
    return True
