"""Registers Array with Dask, through the registries that Dask offers to chunk types."""

import importlib
import sys

import numpy as np

from gparray._functions.standard.creation import empty


def register(array_class: type) -> bool:
    """Registers Array as a Dask chunk type, and returns False if it already was one.

    Dask declines operations with array types that are not registered, and has no percentiles
    for them.
    """
    chunk_types = importlib.import_module("dask.array.chunk_types")
    if chunk_types.is_valid_chunk_type(array_class):
        return False
    dispatch = importlib.import_module("dask.array.dispatch")
    dispatch.empty_lookup.register(array_class, empty)
    for_numpy = dispatch.percentile_lookup.dispatch(np.ndarray)
    dispatch.percentile_lookup.register(array_class, for_numpy)
    chunk_types.register_chunk_type(array_class)
    return True


def register_if_imported(array_class: type) -> None:
    """As ``register``, but spares a program that has no Dask arrays the time to import them."""
    if "dask.array" in sys.modules:
        register(array_class)
