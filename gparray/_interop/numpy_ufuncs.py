"""``__array_ufunc__``: runs NumPy's and SciPy's ufuncs on the device where gparray has them."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from inspect import signature
from types import ModuleType
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES, cast_scalar
from gparray._core.dtypes import DType
from gparray._core.promotion import common_dtype
from gparray._functions.arguments import foreign
from gparray._functions.arguments.conversion import as_array_beside, on_one_device
from gparray._functions.arguments.host_data import NotNumbersError
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.ufuncs import calling, objects
from gparray._interop import dask_arrays, host_fallback
from gparray._ops import elementwise as ops
from gparray._runtime import Array, apply

_ARITHMETIC: dict[object, ops.Elementwise] = {
    np.add: ops.ADD,
    np.subtract: ops.SUBTRACT,
    np.multiply: ops.MULTIPLY,
    np.divide: ops.DIVIDE,
}
_REDUCING = ("reduce", "accumulate", "reduceat")


@lru_cache(maxsize=1024)
def _counterpart(xp: ModuleType, ufunc: np.ufunc) -> Callable[..., Array] | None:
    name = ufunc.__name__
    if getattr(np, name, None) is ufunc:
        return getattr(xp, name, None) or getattr(xp.special, name, None)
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
    written = inputs[:1] if method == "at" else [each for each in outputs if each is not None]
    is_ours = [isinstance(each, Array) for each in written]
    options = {k: v for k, v in keywords.items() if not (k == "where" and v is True)}
    # One of NumPy's arrays can take a plain result, but not one that its own values decide.
    is_copied = not all(is_ours) and method in ("__call__", "outer") and ufunc.nout == 1
    if is_copied:
        del options["out"]
    can_serve = (all(is_ours) or is_copied) and (
        "where" not in options or "out" in options or method == "reduce"
    )
    result = NotImplemented
    # NumPy's own code knows what to do with a matrix or a masked array.
    if can_serve and not foreign.holds_foreign((*inputs, *outputs)):
        with suppress(NotNumbersError):
            result = _on_device(model, ufunc, method, inputs, options)
    if result is NotImplemented:
        if any(is_ours):
            raise host_fallback.refusal_to_write(name)
        return host_fallback.run(name, getattr(ufunc, method), inputs, keywords)
    if is_copied:
        np.copyto(outputs[0], np.asarray(result), casting=options.get("casting", "same_kind"))
        return outputs[0]
    return result


def _on_device(
    model: Array, ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """The ufunc's result from gparray's own function, or NotImplemented if that cannot serve."""
    function = _counterpart(model.__array_namespace__(), ufunc)
    if function is None or "signature" in options:
        return NotImplemented
    if method in (*_REDUCING, "at"):
        if not isinstance(function, objects.ufunc):
            return NotImplemented
        x = as_array_beside(ufunc.__name__, inputs[0], model)
        if method in _REDUCING and options.get("dtype") is None and x.dtype in dtypes.EXACT:
            loop = ufunc.resolve_dtypes((x.dtype, x.dtype, None))
            x = x.astype(loop[0]) if loop[0] in dtypes.FLOATING else x
        return getattr(function, method)(x, *inputs[1:], **options)
    if method == "outer":
        inputs = objects.outer_operands(f"{ufunc.__name__}.outer", *inputs)
    operands = on_one_device(ufunc.__name__, [model, *inputs])[1][1:]
    if ufunc.signature is not None:
        if options and options.keys() - signature(function).parameters.keys():
            return NotImplemented
        return function(*operands, **options | {"out": options.get("out", [None])[0]})
    if options.get("dtype") is None:
        options.pop("dtype", None)
        if (operands := _promoted(ufunc, operands)) is NotImplemented:
            return NotImplemented
    elif ufunc is np.reciprocal and np.dtype(options["dtype"]) in dtypes.EXACT:
        return NotImplemented
    if not options:
        return function(*operands)
    if isinstance(function, objects.ufunc) and function.__name__ == ufunc.__name__:
        return function(*operands, **options)
    definition = calling.Definition(ufunc.__name__, function, ufunc.nin, ufunc.nout, model=ufunc)
    return calling.call(definition, operands, **options)


def _promoted(ufunc: np.ufunc, operands: Sequence[Any]) -> Any:
    """The operands in the dtypes of NumPy's loop where ours differs, or else NotImplemented."""
    types = list(map(operand_type, operands))
    is_exact = common_dtype(types) in dtypes.EXACT
    if is_exact and ufunc is np.reciprocal:  # NumPy's gives integers.
        return NotImplemented
    # NumPy promotes integers where our own functions refuse, and has no conjugate of bools. Which
    # loop one of SciPy's ufuncs takes beside a Python number depends on the order of its loops.
    is_scipys = getattr(np, ufunc.__name__, None) is not ufunc
    has_number = not all(isinstance(x, Array) for x in operands)
    if is_exact or (is_scipys and has_number and dtypes.NARROW.isdisjoint(types)):
        given = [dtypes.BOOL if each is bool else each for each in types]
        wanted = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
        if wanted[0] in dtypes.FLOATING or ufunc is np.conjugate:
            return [_as_loop_operand(x, dtype) for x, dtype in zip(operands, wanted)]
    return operands


def _as_loop_operand(x: Any, dtype: DType) -> Any:
    if isinstance(x, Array):
        return x.astype(dtype, copy=False)
    return cast_scalar(x, dtype) if dtype in dtypes.FLOATING else x
