"""``__array_ufunc__``: runs NumPy's and SciPy's ufuncs on the device where gparray has them."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES
from gparray._core.dtypes import DType
from gparray._core.promotion import common_dtype
from gparray._functions.arguments import foreign
from gparray._functions.arguments.conversion import on_one_device
from gparray._functions.arguments.host_data import NotNumbersError
from gparray._functions.arguments.outputs import into
from gparray._functions.standard import manipulation
from gparray._functions.standard.binary import outer_operands
from gparray._functions.standard.data_types import operand_type
from gparray._interop import dask_arrays, host_fallback
from gparray._ops import elementwise as ops
from gparray._runtime import Array, apply

_RENAMED = {
    "conjugate": "conj",
    "fabs": "abs",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
    "rint": "round",
}
_ARITHMETIC: dict[object, ops.Elementwise] = {
    np.add: ops.ADD,
    np.subtract: ops.SUBTRACT,
    np.multiply: ops.MULTIPLY,
    np.divide: ops.DIVIDE,
}
_METHODS: dict[tuple[object, str], str] = {
    (np.add, "reduce"): "sum",
    (np.multiply, "reduce"): "prod",
    (np.maximum, "reduce"): "max",
    (np.minimum, "reduce"): "min",
    (np.logical_and, "reduce"): "all",
    (np.logical_or, "reduce"): "any",
    (np.add, "accumulate"): "cumsum",
    (np.multiply, "accumulate"): "cumprod",
}


@lru_cache(maxsize=1024)
def _counterpart(xp: ModuleType, ufunc: np.ufunc) -> Callable[..., Array] | None:
    name = ufunc.__name__
    if getattr(np, name, None) is ufunc:
        ours = _RENAMED.get(name, name)
        return getattr(xp, ours, None) or getattr(xp.special, ours, None)
    theirs = getattr(sys.modules.get("scipy.special"), name, None)
    is_scipys = getattr(theirs, "__wrapped__", theirs) is ufunc
    return getattr(xp.special, name, None) if is_scipys else None


def _has_own_protocol(obj: object) -> bool:
    usual = np.ndarray.__array_ufunc__
    return not isinstance(obj, Array) and getattr(type(obj), "__array_ufunc__", usual) is not usual


def run(
    model: Array, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Implements ``Array.__array_ufunc__``: on the device if possible, or else on the host."""
    # This is how `numpy.float64(2) * x` arrives, and it should cost little more than `2.0 * x`.
    is_plain = method == "__call__" and not keywords and ufunc in _ARITHMETIC
    if is_plain and type(inputs[0]) in SCALAR_DTYPES and model.dtype in dtypes.FLOATING:
        return apply(_ARITHMETIC[ufunc], *inputs)
    outputs = keywords.get("out", ())
    if any(map(foreign.is_dask, inputs)) and dask_arrays.register(type(model)):
        return getattr(ufunc, method)(*inputs, **keywords)  # Dask may have declined already.
    if any(map(_has_own_protocol, (*inputs, *outputs, keywords.get("where")))):
        return NotImplemented  # A data frame, say, which will call again with what it wraps.
    name = f"{ufunc.__name__}.{method}".removesuffix(".__call__")
    options = {k: v for k, v in keywords.items() if k != "out" and not (k == "where" and v is True)}
    if outputs and method not in ("__call__", "outer"):
        options["out"] = outputs[0]  # Its dtype decides how a reduction accumulates.
    result = None
    # NumPy's own code knows what to do with a matrix or a masked array.
    if not foreign.holds_foreign((*inputs, *outputs)):
        with suppress(NotNumbersError):
            result = _on_device(model.__array_namespace__(), ufunc, method, inputs, options)
    if result is None:
        written = inputs[:1] if method == "at" else outputs
        if any(isinstance(each, Array) for each in written):
            raise host_fallback.refusal_to_write(name)
        return host_fallback.run(name, getattr(ufunc, method), inputs, keywords)
    if not outputs or "out" in options:
        return result
    if isinstance(outputs[0], Array):
        return into(outputs[0], manipulation.broadcast_to(result, outputs[0].shape))
    np.copyto(outputs[0], np.asarray(result))
    return outputs[0]


def _on_device(
    xp: ModuleType, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Array | None:
    """The ufunc's result from gparray's own function, or None if that cannot serve the call."""
    if (ufunc, method) in _METHODS and isinstance(inputs[0], Array):
        if options.get("dtype") is None:
            options.pop("dtype", None)
        known = {"axis", "out"} if isinstance(options.get("out"), Array) else {"axis"}
        known |= {"keepdims", "dtype"} if ufunc in (np.add, np.multiply) else {"keepdims"}
        reduce = getattr(inputs[0], _METHODS[ufunc, method])
        return reduce(**{"axis": 0} | options) if options.keys() <= known else None
    function = _counterpart(xp, ufunc)
    if function is None or options.keys() - {"dtype"}:
        return None
    if method == "outer" and ufunc.nin == 2 and ufunc.signature is None:
        inputs = outer_operands(f"{ufunc.__name__}.outer", *inputs)
    elif method != "__call__":
        return None
    _, operands = on_one_device(ufunc.__name__, inputs)
    if options.get("dtype") is not None:
        return _in_dtype(xp, ufunc, operands, np.dtype(options["dtype"]))
    types = list(map(operand_type, operands))
    is_exact = common_dtype(types) in dtypes.EXACT
    if is_exact and ufunc is np.reciprocal:  # NumPy's gives integers.
        return None
    # NumPy promotes integers where our own functions refuse, and has no conjugate of bools. Which
    # loop one of SciPy's ufuncs takes beside a Python number depends on the order of its loops.
    is_scipys = getattr(np, ufunc.__name__, None) is not ufunc
    has_number = not all(isinstance(x, Array) for x in operands)
    is_standard = dtypes.NARROW.isdisjoint(types)
    if (is_exact and ufunc.signature is None) or (is_scipys and has_number and is_standard):
        given = [dtypes.BOOL if each is bool else each for each in types]
        *wanted, _ = ufunc.resolve_dtypes((*given, None))
        if wanted[0] in dtypes.FLOATING or ufunc is np.conjugate:
            operands = [
                x.astype(t, copy=False) if isinstance(x, Array) else x
                for x, t in zip(operands, wanted)
            ]
    return function(*operands)


def _in_dtype(
    xp: ModuleType, ufunc: np.ufunc, operands: Sequence[Any], dtype: DType
) -> Array | None:
    """Runs a ufunc with ``dtype=``, after casting the operands as NumPy's chosen loop would."""
    if not all(isinstance(each, Array) for each in operands):
        return None
    signature = (None,) * len(operands) + (dtype,)
    *wanted, _ = ufunc.resolve_dtypes((*(x.dtype for x in operands), None), signature=signature)
    if not dtypes.ANY.issuperset(wanted):
        return None
    converted = tuple(x.astype(each, copy=False) for x, each in zip(operands, wanted))
    return _on_device(xp, ufunc, "__call__", converted, {})
