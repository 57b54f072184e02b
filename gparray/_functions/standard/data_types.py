"""The standard's data type functions."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike

from gparray._backends.registry import chosen_backend
from gparray._core import dtypes
from gparray._core.device import DeviceLike
from gparray._core.dtypes import DType, to_dtype
from gparray._core.promotion import DEFAULT_DTYPES, OperandType, common_dtype
from gparray._functions.arguments import conversion
from gparray._functions.arguments.outputs import Casting, allows_cast
from gparray._runtime import Array

Kind: TypeAlias = DTypeLike | tuple[DTypeLike, ...]

_NUMPY_FIELDS: dict[str, type] = {
    **dict.fromkeys(("epsneg", "resolution", "smallest_subnormal", "tiny"), float),
    **dict.fromkeys(("iexp", "machep", "maxexp", "minexp", "negep", "nexp", "nmant"), int),
    "precision": int,
}


@dataclass(frozen=True)
class FloatInfo:
    """The result of ``finfo``: a floating dtype's limits, as Python numbers."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    def __getattr__(self, name: str) -> Any:
        """Gives NumPy's further fields, such as ``tiny`` and ``nmant``."""
        if name not in _NUMPY_FIELDS:
            raise AttributeError(f"finfo has no field {name!r}")
        info = ml_dtypes.finfo(self.dtype)  # type: ignore[no-untyped-call, unused-ignore]
        return _NUMPY_FIELDS[name](getattr(info, name))


@dataclass(frozen=True)
class IntInfo:
    """The result of ``iinfo``: an integer dtype's limits, as Python numbers."""

    bits: int
    max: int
    min: int
    dtype: DType


def _dtype_of(obj: Array | DTypeLike) -> DType:
    if isinstance(obj, Array):
        return obj.dtype
    return to_dtype(obj.dtype if isinstance(obj, (np.ndarray, np.generic)) else obj)


def astype(
    x: "conversion.ArrayLike",
    dtype: DTypeLike,
    /,
    *,
    copy: bool = True,
    device: DeviceLike | None = None,
) -> Array:
    """``x`` in another dtype. Floats become integers by truncating and saturating; NaN gives 0."""
    array = conversion.as_array(x)
    return conversion.deliver(array, to_dtype(dtype), chosen_backend(device), bool(copy) or None)


def can_cast(from_: Array | DTypeLike, to: DTypeLike, casting: Casting = "safe") -> bool:
    """Whether ``from_`` promotes to ``to``, or can be cast to it by another of NumPy's rules."""
    return allows_cast("can_cast", _dtype_of(from_), to_dtype(to), casting)


def _dtype_or_default(obj: Any) -> DType:
    return DEFAULT_DTYPES[type(obj)] if type(obj) in DEFAULT_DTYPES else _dtype_of(obj)


def finfo(dtype: Array | DTypeLike | complex) -> FloatInfo:
    """The limits of a floating dtype, or of a complex dtype's parts."""
    return _float_info(dtypes.component_dtype(_dtype_or_default(dtype)))


@cache
def _float_info(dtype: DType) -> FloatInfo:
    if dtype not in dtypes.REAL_FLOATING:
        raise ValueError(f"finfo needs a floating-point dtype, not {dtype}")
    info = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call, unused-ignore]
    limits = (info.eps, info.max, info.min, info.smallest_normal)
    eps, highest, lowest, smallest_normal = map(float, limits)
    return FloatInfo(8 * dtype.itemsize, eps, highest, lowest, smallest_normal, dtype)


def iinfo(int_type: Array | DTypeLike | int) -> IntInfo:
    """The limits of an integer dtype."""
    dtype = _dtype_or_default(int_type)
    if dtype not in dtypes.INTEGRAL:
        raise ValueError(f"iinfo needs an integer dtype, not {dtype}")
    lowest, highest = dtypes.INTEGER_RANGES[dtype]
    return IntInfo(8 * dtype.itemsize, highest, lowest, dtype)


def isdtype(dtype: DTypeLike, kind: Kind) -> bool:
    """Whether ``dtype`` is of a kind such as ``"real floating"``, or of any in a tuple."""
    given = to_dtype(dtype)
    if not isinstance(kind, tuple):
        return given in _members(kind)
    return True in [given in _members(each) for each in kind]


def _members(kind: DTypeLike) -> frozenset[DType]:
    if not isinstance(kind, str):
        return frozenset({to_dtype(kind)})
    if kind not in dtypes.KINDS:
        raise ValueError(f"unknown kind {kind!r}; the kinds are {', '.join(dtypes.KINDS)}")
    return dtypes.KINDS[kind]


def result_type(*arrays_and_dtypes: Array | DTypeLike | complex) -> DType:
    """The dtype that these promote to. Python numbers adapt to the others."""
    if not arrays_and_dtypes:
        raise ValueError("result_type needs at least one array or dtype")
    return _common_dtype(*map(operand_type, arrays_and_dtypes))


# A dtype equals the Python class that it stands for, so the types are part of the key.
@lru_cache(maxsize=1024, typed=True)
def _common_dtype(*types: OperandType) -> DType:
    return common_dtype(types)


def operand_type(obj: object) -> OperandType:
    """What an operand contributes to promotion: a Python number's class, or else its dtype."""
    return type(obj) if type(obj) in DEFAULT_DTYPES else _dtype_of(obj)  # type: ignore[arg-type]
