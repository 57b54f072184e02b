"""``__array_function__``: runs NumPy's functions on the device where gparray has an equivalent."""

import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, partial
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gparray._core import dtypes
from gparray._functions.arguments import foreign
from gparray._functions.arguments.conversion import as_array_beside
from gparray._functions.arguments.host_data import NotNumbersError
from gparray._functions.arguments.memory_order import in_order
from gparray._functions.numpy import einsum, histograms, padding, quantiles
from gparray._functions.standard import creation, elementwise, utility
from gparray._interop import host_fallback, host_views
from gparray._ops.elementwise import COPY
from gparray._runtime import Array, write

# These functions take the same arguments as Array's methods of the same names.
_METHODS = (
    "all any argmax argmin argsort cumprod cumsum diagonal dot max mean min nonzero prod ravel "
    "repeat searchsorted squeeze std sum take trace var"
)
# Our functions of these names take NumPy's arguments, or else fewer of them. `unique` is left to
# NumPy: code written for NumPy alone uses its results as dictionary keys and attributes.
_SAME_NAMES = (
    "allclose array_equal astype bincount broadcast_arrays broadcast_to can_cast clip concatenate "
    "convolve copy corrcoef count_nonzero cov cumulative_prod cumulative_sum diag "
    "expand_dims flip hstack interp isclose isin matrix_transpose median meshgrid moveaxis "
    "nan_to_num nanargmax nanargmin nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod "
    "nanstd nansum nanvar outer result_type roll sort split stack swapaxes tensordot tile "
    "transpose unique_all unique_counts unique_inverse unique_values unravel_index unstack vstack "
    "where"
)
# These reach us through NumPy's ``like`` argument.
_CREATIONS = (np.arange, np.array, np.asarray, np.empty, np.eye, np.full, np.ones, np.zeros)
_SAME_IN_LINALG = (
    "cholesky cross det diagonal eigh eigvalsh inv lstsq matmul matrix_norm matrix_power "
    "matrix_transpose norm outer slogdet solve svd svdvals tensordot trace vecdot vector_norm"
)
_SAME_IN_FFT = "fft fftn fftshift hfft ifft ifftn ifftshift ihfft irfft irfftn rfft rfftn"
# Functions that read no element, each with the number of leading arguments that it makes views of.
_ONLY_VIEWS: dict[object, int] = {
    **dict.fromkeys((np.atleast_1d, np.atleast_2d, np.atleast_3d), sys.maxsize),
    **dict.fromkeys((np.array_split, np.dsplit, np.hsplit, np.vsplit), 1),
    **dict.fromkeys((np.fliplr, np.flipud, np.rollaxis, np.rot90, sliding_window_view), 1),
}


def _diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    """``numpy.diff``, which unlike the standard's ignores ``prepend`` and ``append`` if n is 0."""
    return a if n == 0 else utility.diff(a, n, axis, prepend, append)


def _round(a: Any, decimals: Any = 0, out: Any = None) -> Array:
    x = as_array_beside("round", a, out)
    return elementwise.round(
        x.astype(dtypes.FLOAT16) if x.dtype == dtypes.BOOL else x, decimals, out
    )


def _triangle(keep: Callable[..., Array], m: Array, k: Any = 0) -> Any:
    return keep(m, k) if m.ndim > 1 else NotImplemented


def _pad(
    array: Array, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None
) -> Any:
    if mode not in padding.MODES or isinstance(pad_width, dict):
        return NotImplemented
    return padding.pad(array, pad_width, mode, constant_values=constant_values)


def _einsum(subscripts: Any, *operands: Any, dtype: Any = None, optimize: Any = False) -> Any:
    is_text = isinstance(subscripts, str)
    return einsum.einsum(subscripts, *operands, dtype=dtype) if is_text else NotImplemented


def _like(
    create: Callable[..., Array],
    a: Array,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
) -> Any:
    """Adapts ``create``, one of our ``*_like`` functions, to NumPy's arguments."""
    if order not in (None, "C", "F", "K"):
        return NotImplemented
    if shape is not None:
        a = creation.zeros(shape, a.dtype, device=a.device)  # Deferred, so it takes no memory.
    return in_order(create(a, dtype=dtype), order or "K")


def _full_like(
    a: Array,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
) -> Any:
    return _like(partial(creation.full_like, fill_value=fill_value), a, dtype, order, subok, shape)


def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if isinstance(bins, str) and bins not in histograms.WIDTHS:
        return NotImplemented
    return histograms.histogram(a, bins, range, density, weights)


def _quantile(
    function: Callable[..., Array],
    a: Any,
    q: Any,
    axis: Any = None,
    out: Any = None,
    overwrite_input: bool = False,
    method: Any = "linear",
    keepdims: bool = False,
) -> Any:
    if method not in quantiles.METHODS:
        return NotImplemented
    return function(a, q, axis, out, overwrite_input, method, keepdims)


def _copyto(dst: Any, src: Any) -> Any:
    if not isinstance(dst, Array):
        return NotImplemented
    write(dst, COPY, src)
    return None


@cache
def _counterparts(xp: ModuleType) -> dict[object, Callable[..., Any]]:
    """Maps NumPy's functions to ours.

    Each of ours takes NumPy's arguments, and may return NotImplemented for those that it does not
    support.
    """
    table: dict[object, Callable[..., Any]] = {
        np.amax: xp.Array.max,
        np.amin: xp.Array.min,
        np.around: _round,
        np.copyto: _copyto,
        np.diff: _diff,
        np.einsum: _einsum,
        np.empty_like: partial(_like, xp.empty_like),
        np.full_like: _full_like,
        np.ones_like: partial(_like, xp.ones_like),
        np.zeros_like: partial(_like, xp.zeros_like),
        np.histogram: _histogram,
        np.imag: lambda val: val.imag,
        np.iscomplexobj: lambda x: x.dtype in dtypes.COMPLEX,
        np.isrealobj: lambda x: x.dtype not in dtypes.COMPLEX,
        np.may_share_memory: partial(host_views.overlap, np.may_share_memory),
        np.ndim: lambda a: a.ndim,
        np.pad: _pad,
        np.percentile: partial(_quantile, xp.percentile),
        np.put_along_axis: lambda arr, indices, values, axis: (
            xp.put_along_axis(arr, indices, values, axis)
            if isinstance(arr, Array)
            else NotImplemented
        ),
        np.quantile: partial(_quantile, xp.quantile),
        np.real: lambda val: val.real,
        np.reshape: lambda a, shape, order="C", *, copy=None: a.reshape(
            shape, order=order, copy=copy
        ),
        np.round: _round,
        np.shape: lambda a: a.shape,
        np.shares_memory: partial(host_views.overlap, np.shares_memory),
        np.size: lambda a, axis=None: np.size(np.broadcast_to(0, a.shape), axis),
        np.take_along_axis: lambda arr, indices, axis=-1: (
            NotImplemented if axis is None else xp.take_along_axis(arr, indices, axis=axis)
        ),
        np.tril: partial(_triangle, xp.tril),
        np.triu: partial(_triangle, xp.triu),
        np.linalg.qr: lambda a: xp.linalg.qr(a),
    }
    for theirs, ours, names in (
        (np, xp.Array, _METHODS),
        (np, xp, _SAME_NAMES),
        (np.linalg, xp.linalg, _SAME_IN_LINALG),
        (np.fft, xp.fft, _SAME_IN_FFT),
    ):
        table |= {getattr(theirs, name): getattr(ours, name) for name in names.split()}
    return table


_signature = cache(inspect.signature)


def _takes(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> bool:
    """Whether the function's signature accepts these arguments."""
    try:
        _signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _create(
    model: Array, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Runs a creation function that was called with ``like=model``, on the model's device."""
    create = getattr(model.__array_namespace__(), function.__name__)
    # NumPy passes some of its defaults on by name.
    options = {k: v for k, v in keywords.items() if v is not None or k == "copy"}
    order = options.pop("order", "K")
    if function is np.eye:
        arguments = (*arguments, options.pop("M")) if "M" in options else arguments
    if (
        order not in ("C", "F", "K")
        or "device" in options
        or not _takes(create, arguments, options)
    ):
        return NotImplemented
    result = create(*arguments, **options, device=model.device)
    return in_order(result, order, copy=False if options.get("copy") is False else None)


def _on_device(
    ours: Callable[..., Any], name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    options = {k: v for k, v in keywords.items() if not (k == "out" and v is None)}
    if isinstance(options.get("out"), np.ndarray) or not _takes(ours, arguments, options):
        return NotImplemented
    given = list(arguments)
    with suppress(NotNumbersError):
        if getattr(ours, "__qualname__", "").startswith("Array."):
            given[0] = as_array_beside(name, *arguments, *options.values())
        return ours(*given, **options)
    return NotImplemented


def run(
    model: Array,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    """Implements ``Array.__array_function__``: on the device if possible, or else on the host."""
    usual = (type(model).__array_function__, np.ndarray.__array_function__)
    if any(getattr(each, "__array_function__", None) not in usual for each in types):
        return NotImplemented  # Let the other type handle the call.
    name, given = function.__name__, (*arguments, *keywords.values())
    result = NotImplemented
    if function in _CREATIONS:
        result = _create(model, function, arguments, keywords)
    elif (ours := _counterparts(model.__array_namespace__()).get(function)) is not None:
        if not foreign.holds_foreign(given):
            result = _on_device(ours, name, arguments, keywords)
        elif any(map(foreign.handles_functions, given)):
            # NumPy does not dispatch on this argument, so the fallback would drop its unit.
            return NotImplemented
    if result is not NotImplemented:
        return result
    # NumPy's own code knows what to do with a matrix, a masked array or a labelled one.
    return host_fallback.run(name, function, arguments, keywords, _ONLY_VIEWS.get(function, 0))
