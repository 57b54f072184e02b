"""Lets Dask handle an operation between one of its arrays and ours, so that it stays lazy."""

import importlib


def register(array_class: type) -> bool:
    """Registers Array as a Dask chunk type, and returns False if it already was one.

    Dask declines operations with array types that are not registered.
    """
    chunk_types = importlib.import_module("dask.array.chunk_types")
    if chunk_types.is_valid_chunk_type(array_class):
        return False
    chunk_types.register_chunk_type(array_class)
    return True
