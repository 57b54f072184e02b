"""Exports through ``__cuda_array_interface__``. Nothing tells us when such a consumer lets go."""

from typing import Any

from gparray._backends.registry import HOST
from gparray._core.dlpack_abi import LEGACY_STREAM
from gparray._runtime import Array, check_exit, materialize, share_for_good


def describe(x: Array) -> dict[str, Any]:
    # Consumers ask with hasattr, and then try other ways.
    if x._backend is HOST:
        raise AttributeError("an array on the cpu device has no __cuda_array_interface__")
    if x.dtype.isbuiltin != 1:
        raise AttributeError(f"__cuda_array_interface__ cannot describe {x.dtype}; use DLPack")
    check_exit(x, "__cuda_array_interface__")
    share_for_good(x)
    return {
        "version": 3,
        "shape": x.shape,
        "strides": x.strides,
        "typestr": x.dtype.str,
        # The protocol has null for no elements, but CuPy refuses that where it has a choice.
        "data": (x._address if x.size else materialize(x), bool(x._read_only)),
        "stream": LEGACY_STREAM,
    }
