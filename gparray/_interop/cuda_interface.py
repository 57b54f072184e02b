"""Exports arrays through ``__cuda_array_interface__``.

The protocol does not say when a consumer has finished, so the memory counts as shared for good.
"""

from typing import Any

from gparray._backends.registry import HOST
from gparray._core.dlpack_abi import LEGACY_STREAM
from gparray._runtime import Array, check_exit, materialize, share_for_good


def describe(x: Array) -> dict[str, Any]:
    # Consumers probe with hasattr, so AttributeError lets them try another protocol.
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
        # The protocol gives an empty array a null pointer, but CuPy can reject that.
        "data": (x._address if x.size else materialize(x), bool(x._read_only)),
        "stream": LEGACY_STREAM,
    }
