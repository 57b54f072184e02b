"""NumPy's ``out``, ``where`` and ``casting`` arguments."""

from typing import Any, Literal, TypeAlias

from gparray._core.dtypes import BOOL, DType
from gparray._core.promotion import is_same_kind_cast, promote
from gparray._core.shapes import broadcasts_to
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, convert
from gparray._ops.elementwise import WHERE
from gparray._runtime import Array, write

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]


def allows_cast(caller: str, source: DType, target: DType, casting: object) -> bool:
    """Whether NumPy's rule named ``casting`` allows this cast."""
    if casting in ("no", "equiv"):
        return source == target
    if casting == "safe":
        return promote(source, target) == target
    if casting == "same_kind":
        return is_same_kind_cast(source, target)
    if casting != "unsafe":
        raise ValueError(
            f"{caller}: casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', "
            f"not {casting!r}"
        )
    return True


def check_casting(caller: str, source: DType, target: DType, casting: object) -> None:
    if not allows_cast(caller, source, target, casting):
        raise TypeError(f"{caller}: the rule {casting!r} allows no cast from {source} to {target}")


def check_out(out: Any, dtype: DType | None = None) -> Array:
    """``out``, if it is an Array that can hold a result of this dtype."""
    if not isinstance(out, Array):
        raise TypeError(f"out must be a gparray array, not a {type(out).__name__}")
    if dtype is not None and not is_same_kind_cast(dtype, out.dtype):
        raise TypeError(f"out has dtype {out.dtype}, which cannot hold a result of {dtype}")
    return out


def working_dtype(dtype: DType, out: Array | None) -> DType:
    """The dtype in which to accumulate input of this dtype. As in NumPy, ``out`` may widen it."""
    if out is None:
        return dtype
    wide = promote(dtype, check_out(out).dtype)
    return wide if is_same_kind_cast(wide, out.dtype) else dtype


def into(out: Array | None, result: Array) -> Array:
    """Returns ``result``, or copies it into ``out`` and returns that."""
    if out is None:
        return result
    if check_out(out, result.dtype).shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    out[...] = result
    return out


def to_mask(caller: str, where: ArrayLike, beside: Array) -> Array:
    """NumPy's ``where`` as bools on the device of an array, to whose shape it must broadcast."""
    mask = as_array_beside(caller, where, beside)
    if mask.dtype != BOOL and hasattr(where, "dtype"):  # NumPy casts only lists and numbers.
        raise TypeError(f"{caller}: where must hold bools, not {mask.dtype}")
    if not broadcasts_to(mask.shape, beside.shape):
        raise ValueError(
            f"{caller}: where has shape {mask.shape}, which does not fit {beside.shape}"
        )
    return convert(mask, BOOL)


def only_out(out: Any) -> Any:
    """A ufunc's one ``out``, which may come in a tuple."""
    return out[0] if isinstance(out, tuple) and len(out) == 1 else out


def into_where(caller: str, out: Any, where: ArrayLike, result: Array) -> Array:
    """Returns an elementwise ``result``, or stores it in ``out`` as a ufunc does.

    The result broadcasts to ``out``, which may come in a tuple of one, and which keeps its old
    values where the mask ``where`` is false.
    """
    target = only_out(out)
    if target is None:
        if where is not True:
            raise TypeError(f"{caller}: where needs out, for the elements that it skips")
        return result
    target = check_out(target, result.dtype)
    if not broadcasts_to(result.shape, target.shape):
        raise ValueError(f"out has shape {target.shape}, but the result has shape {result.shape}")
    if where is True:
        target[...] = result
    else:
        values = convert(result, target.dtype, target._backend)
        write(target, WHERE, to_mask(caller, where, target), values, target)
    return target
