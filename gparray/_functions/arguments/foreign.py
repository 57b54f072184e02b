"""Recognises other libraries' objects that carry more than numbers, by NumPy's protocols.

A "foreign" object has a unit, labels, a mask or its own arithmetic, which reading it as an array
would drop. It must be allowed to override a call (NEP 13 and NEP 18), or the call must fail.
"""

from collections.abc import Iterable

import numpy as np

from gparray._core.casting import SCALAR_DTYPES, Scalar, as_scalar
from gparray._runtime import Array

_PLAIN_TYPES = frozenset({*SCALAR_DTYPES, np.ndarray, list, tuple, range, str, type(None)})


class ForeignError(TypeError):
    """A foreign object was given where only its numbers could be used."""

    @classmethod
    def about(cls, obj: object) -> "ForeignError":
        return cls(
            f"reading this {type(obj).__name__} as an array would drop what it adds to its "
            "numbers, such as a unit, labels or a mask; use its own methods or NumPy's functions, "
            "or take the plain numbers with asarray(x)"
        )


def _overrides(kind: type, hook: str) -> bool:
    inherited = getattr(np.ndarray, hook)
    return getattr(kind, hook, inherited) is not inherited


def is_foreign(obj: object) -> bool:
    """Whether the object wraps or extends arrays. It does not look inside lists.

    Numbers, our arrays and plain arrays (NumPy's, memory maps, CuPy's, PyTorch's) are not foreign.
    """
    kind = type(obj)
    if kind in _PLAIN_TYPES or isinstance(obj, (Array, np.generic)):
        return False
    has_hooks = _overrides(kind, "__array_ufunc__") or _overrides(kind, "__array_function__")
    priority = getattr(obj, "__array_priority__", 0) if hasattr(kind, "__array_priority__") else 0
    if isinstance(obj, np.ndarray):
        # With a negative priority, a subclass asks for plain arrays as results.
        adds_state = _overrides(kind, "__array_finalize__") or _overrides(kind, "__array_wrap__")
        return has_hooks or priority > 0 or (adds_state and priority == 0)
    # A type that exports its memory is a plain array, whose hooks only keep work on its device.
    if hasattr(kind, "__cuda_array_interface__"):
        return opts_out(obj)
    if has_hooks or hasattr(kind, "__dlpack__"):
        return has_hooks
    return priority > 0 or hasattr(kind, "__array_wrap__")


def as_plain_number(obj: object) -> Scalar | None:
    """As ``as_scalar``, but None for a subclass of a number that is foreign."""
    number = as_scalar(obj)
    return None if number is not None and number is not obj and is_foreign(obj) else number


def opts_out(obj: object) -> bool:
    """Whether the object refuses ufuncs, and wants its reflected operators to be called."""
    return getattr(type(obj), "__array_ufunc__", False) is None


def handles_ufuncs(obj: object) -> bool:
    """Whether the object is foreign and has an ``__array_ufunc__`` of its own."""
    return is_foreign(obj) and _overrides(type(obj), "__array_ufunc__") and not opts_out(obj)


def handles_functions(obj: object) -> bool:
    """Whether the object is foreign and has an ``__array_function__`` of its own."""
    return is_foreign(obj) and _overrides(type(obj), "__array_function__")


def may_drop_extras(obj: object) -> bool:
    """Whether the object's plain numbers may be used as an index, or as an item of a list.

    Labels can be dropped safely. A type with its own ``__array_function__`` may have a unit, which
    cannot.
    """
    return not handles_functions(obj)


def ufunc_for(name: str, operands: Iterable[object]) -> np.ufunc | None:
    """NumPy's ufunc of this name if an operand overrides ufuncs, and otherwise None."""
    ufunc = getattr(np, name, None)
    return ufunc if isinstance(ufunc, np.ufunc) and any(map(handles_ufuncs, operands)) else None


def holds_foreign(obj: object) -> bool:
    """Whether the object is foreign, or is a nested list or tuple with a foreign item."""
    if not isinstance(obj, (list, tuple)):
        return is_foreign(obj)
    return not SCALAR_DTYPES.keys() >= set(map(type, obj)) and any(map(holds_foreign, obj))


def is_dask(obj: object) -> bool:
    return type(obj).__module__.startswith("dask.array")
