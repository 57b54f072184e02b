"""Scalars as the bytes that kernels take."""

import struct
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.casting import Scalar, cast_scalar
from gparray._core.dtypes import DType


def encoder(kinds: Sequence[type], targets: Sequence[DType]) -> Callable[..., list[bytes]]:
    """Takes a call's scalars, of these classes, and casts them as ``cast_scalar`` does."""
    each = list(map(_scalar_encoder, kinds, targets))
    if len(each) == 1:
        return each[0]
    return lambda *values: [one(value)[0] for one, value in zip(each, values)]


@cache
def _scalar_encoder(kind: type, dtype: DType) -> Callable[[Any], list[bytes]]:
    def encode_any(value: Scalar) -> list[bytes]:
        return [cast_scalar(value, dtype).tobytes()]

    is_exact = kind in (bool, int, dtype.type)
    if kind in (bool, np.bool_) and dtype == dtypes.BOOL:
        code = "?"
    elif (is_exact or kind is float) and dtype in (dtypes.FLOAT32, dtypes.FLOAT64):
        code = "f" if dtype == dtypes.FLOAT32 else "d"
    elif is_exact and dtype in dtypes.INTEGRAL:
        code = {1: "b", 2: "h", 4: "i", 8: "q"}[dtype.itemsize]
        code = code if dtype in dtypes.SIGNED else code.upper()
    else:
        return encode_any
    pack = struct.Struct(f"={code}").pack  # It takes a tenth of NumPy's time.

    def encode(value: Scalar) -> list[bytes]:
        try:
            return [pack(value)]
        except (OverflowError, struct.error):
            pass
        return encode_any(value)

    return encode
