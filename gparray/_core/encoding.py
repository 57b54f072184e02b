"""Scalars as the bytes that kernels take."""

import struct
from collections.abc import Callable, Sequence
from functools import cache, partial
from operator import call
from typing import Any, NamedTuple

from gparray._core import dtypes
from gparray._core.casting import Scalar, cast_scalar
from gparray._core.dtypes import DType


class Encoders(NamedTuple):
    """For a call's scalars. The quick functions refuse what is out of range."""

    quick: tuple[Callable[[Any], bytes], ...]
    dtypes: tuple[DType, ...]


def _encode_any(dtype: DType, value: Scalar) -> bytes:
    return cast_scalar(value, dtype).tobytes()


@cache
def quick_encoder(kind: type, dtype: DType) -> Callable[[Any], bytes]:
    """``struct`` takes a tenth of NumPy's time."""
    if kind in (int, float) and dtype in (dtypes.FLOAT32, dtypes.FLOAT64):
        return struct.Struct(f"={dtype.char}").pack
    if kind is int and dtype in dtypes.INTEGRAL:
        code = {1: "b", 2: "h", 4: "i", 8: "q"}[dtype.itemsize]
        return struct.Struct(f"={code if dtype in dtypes.SIGNED else code.upper()}").pack
    return partial(_encode_any, dtype)


def encode(scalars: Sequence[Scalar], encoders: Encoders) -> list[bytes]:
    try:
        return list(map(call, encoders.quick, scalars))
    except (OverflowError, struct.error):
        pass
    return list(map(_encode_any, encoders.dtypes, scalars))
