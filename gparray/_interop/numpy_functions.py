"""``__array_function__``: runs NumPy's functions on the device where gparray has an equivalent.

The equivalent is our function of the same name, if its signature accepts the call.
"""

import inspect
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache, partial
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._functions.arguments import foreign
from gparray._functions.arguments.conversion import as_array_beside
from gparray._functions.arguments.host_data import NotNumbersError
from gparray._functions.standard import elementwise, utility
from gparray._interop import dask_arrays, host_fallback, host_views
from gparray._runtime import Array

Function: TypeAlias = Callable[..., Any]

_LEFT_TO_NUMPY = {
    # Ours follow the standard, and so differ from these in a dtype or a default.
    *(np.linspace, np.logspace, np.linalg.eig, np.linalg.eigvals, np.linalg.pinv),
    # These call back code that was written for NumPy's arrays.
    *(np.apply_along_axis, np.apply_over_axes, np.piecewise),
    # These need the host, which a caller who knows nothing of gparray should be warned of.
    *(np.save, np.savetxt, np.savez, np.savez_compressed),
    *(np.array2string, np.array_repr, np.array_str),
    # Code that was written for NumPy uses its results as dictionary keys and attributes.
    np.unique,
}
# These write into their first argument, which may be a NumPy array.
_IN_PLACE = {np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask}
# These reach us through NumPy's ``like`` argument.
_CREATIONS: set[object] = {
    *(np.array, np.asarray, np.asanyarray, np.ascontiguousarray, np.asfortranarray, np.require),
    *(np.arange, np.empty, np.eye, np.full, np.identity, np.ones, np.tri, np.zeros),
}


def _diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    """``numpy.diff``, which unlike the standard's ignores ``prepend`` and ``append`` if n is 0."""
    return a if n == 0 else utility.diff(a, n, axis, prepend, append)


def _round(a: Any, decimals: Any = 0, out: Any = None) -> Array:
    x = as_array_beside("round", a, out)
    return elementwise.round(
        x.astype(dtypes.FLOAT16) if x.dtype == dtypes.BOOL else x, decimals, out
    )


# Where our function of the same name would not give NumPy's answer.
_ADAPTERS: dict[object, Function] = {
    np.around: _round,
    np.diff: _diff,
    np.imag: lambda val: val.imag,
    np.may_share_memory: partial(host_views.overlap, np.may_share_memory),
    np.round: _round,
    np.shares_memory: partial(host_views.overlap, np.shares_memory),
}


@lru_cache(maxsize=1024)
def _counterpart(xp: ModuleType, function: Function) -> Function | None:
    """Our function for one of NumPy's, if there is one."""
    package, *path = f"{function.__module__}.{function.__name__}".split(".")
    if package != "numpy" or function in _LEFT_TO_NUMPY:
        return None
    ours: Any = xp
    for name in path:
        ours = getattr(ours, name, None)
    return _ADAPTERS.get(function, None if ours is function else ours)


@lru_cache(maxsize=4096)
def _places(function: Function, count: int, keywords: tuple[str, ...]) -> dict[str, int] | None:
    """Where ``out`` and ``dtype`` are among a call's arguments, or None if the call does not fit.

    The call has ``count`` positional arguments, and then these keywords.
    """
    named = {keyword: count + place for place, keyword in enumerate(keywords)}
    try:
        bound = inspect.signature(function).bind(*range(count), **named).arguments
    except TypeError:
        return None
    return {name: bound[name] for name in ("out", "dtype") if name in bound}


def _serves(ours: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """Whether our function takes these arguments, and can give the result that they ask for."""
    places = _places(ours, len(arguments), tuple(keywords))
    if places is None:
        return False
    given = (*arguments, *keywords.values())
    out, dtype = (given[places[name]] if name in places else None for name in ("out", "dtype"))
    return not isinstance(out, np.ndarray) and (dtype is None or not _needs_numpy(np.dtype(dtype)))


def _needs_numpy(dtype: DType) -> bool:
    """Whether a result of this dtype is made on the host.

    Records stay a TypeError, which is how libraries ask whether an array type has them.
    """
    return dtypes.supported_dtype(dtype) is None and dtype.names is None


def _by_position(
    function: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Passes by position what can be, since the standard's names for arrays are not NumPy's."""
    try:
        bound = inspect.signature(function).bind(*arguments, **keywords)
    except (TypeError, ValueError):  # Before NumPy 2.4, functions in C have no signatures.
        return arguments, keywords
    return bound.args, bound.kwargs


def _create(
    model: Array, ours: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Runs a creation function that was called with ``like=model``, on the model's device."""
    dask_arrays.register_if_imported(type(model))
    # NumPy passes some of its defaults on by name.
    options = {k: v for k, v in keywords.items() if v is not None or k == "copy"}
    if "device" in options or not _serves(ours, arguments, options):
        return NotImplemented
    if _serves(ours, arguments, on_device := options | {"device": model.device}):
        return ours(*arguments, **on_device)
    return ours(*arguments, **options).to_device(model.device)


def _on_device(
    function: Function, ours: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    options = {k: v for k, v in keywords.items() if not (k == "out" and v is None)}
    if not (arguments and _serves(ours, arguments, options)):
        arguments, options = _by_position(function, arguments, options)
        if not _serves(ours, arguments, options):
            return NotImplemented
    if function in _IN_PLACE and not (arguments and isinstance(arguments[0], Array)):
        return NotImplemented
    with suppress(NotNumbersError):
        return ours(*arguments, **options)
    return NotImplemented


def run(
    model: Array,
    function: Function,
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """Implements ``Array.__array_function__``: on the device if possible, or else on the host."""
    usual = (type(model).__array_function__, np.ndarray.__array_function__)
    if any(getattr(each, "__array_function__", None) not in usual for each in types):
        return NotImplemented  # Let the other type handle the call.
    name, given = function.__name__, (*arguments, *keywords.values())
    ours, result = _counterpart(model.__array_namespace__(), function), NotImplemented
    if ours is not None and function in _CREATIONS:
        result = _create(model, ours, arguments, keywords)
    elif ours is not None and not foreign.holds_foreign(given):
        result = _on_device(function, ours, arguments, keywords)
    elif ours is not None and any(map(foreign.handles_functions, given)):
        # NumPy does not dispatch on this argument, so the fallback would drop its unit.
        return NotImplemented
    if result is not NotImplemented:
        return result
    # NumPy's own code knows what to do with a matrix, a masked array or a labelled one.
    return host_fallback.run(name, function, arguments, keywords)
