"""``__array_function__``: NumPy's functions run on the device where we have their like."""

import inspect
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np

import gparray as xp  # Still loading, so its names are for the functions' bodies alone.
from gparray._api import host_fallback
from gparray._api.array import Array
from gparray._api.conversion import as_array_beside
from gparray._api.dispatch import write
from gparray._api.host_data import NotNumbersError
from gparray._api.methods import NdarrayMethods, in_order
from gparray._api.numpy_names import histograms, padding, quantiles
from gparray._core import dtypes
from gparray._ops.elementwise import COPY

# NumPy gives these the same arguments as its methods.
_METHODS = (
    "all any argmax argmin argsort cumprod cumsum diagonal dot max mean min nonzero prod ravel "
    "repeat round searchsorted squeeze std sum take trace var"
)
# Our functions of these names take NumPy's arguments, or else fewer of them. `unique` is left to
# NumPy: code that was not written for other arrays makes keys and attributes of its results.
_SAME_NAMES = (
    "allclose array_equal astype bincount broadcast_arrays broadcast_to can_cast concatenate "
    "convolve copy corrcoef count_nonzero cov cumulative_prod cumulative_sum diag diff "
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


def _clip(
    a: Any,
    a_min: Any = None,
    a_max: Any = None,
    out: Any = None,
    *,
    min: Any = None,
    max: Any = None,
) -> Array:
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    return as_array_beside("clip", a, low, high, out).clip(low, high, out)


def _pad(
    array: Array, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None
) -> Any:
    if mode not in padding.MODES or isinstance(pad_width, dict):
        return NotImplemented
    return xp.pad(array, pad_width, mode, constant_values=constant_values)


def _einsum(subscripts: Any, *operands: Any, dtype: Any = None, optimize: Any = False) -> Any:
    is_text = isinstance(subscripts, str)
    return xp.einsum(subscripts, *operands, dtype=dtype) if is_text else NotImplemented


def _like(
    create: Callable[..., Array],
    a: Array,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
) -> Any:
    """``create`` is one of our ``*_like`` functions."""
    if order not in (None, "C", "F", "K"):
        return NotImplemented
    if shape is not None:
        a = xp.zeros(shape, a.dtype, device=a.device)  # Deferred, so it takes no memory.
    return in_order(create(a, dtype=dtype), order or "K")


def _full_like(
    a: Array,
    fill_value: Any,
    dtype: Any = None,
    order: Any = "K",
    subok: bool = True,
    shape: Any = None,
) -> Any:
    return _like(partial(xp.full_like, fill_value=fill_value), a, dtype, order, subok, shape)


def _histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if isinstance(bins, str) and bins not in histograms.WIDTHS:
        return NotImplemented
    return xp.histogram(a, bins, range, density, weights)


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
def _counterparts() -> dict[object, Callable[..., Any]]:
    """Each takes NumPy's arguments, or gives NotImplemented for those that it cannot serve."""
    table: dict[object, Callable[..., Any]] = {
        np.amax: Array.max,
        np.amin: Array.min,
        np.around: Array.round,
        np.clip: _clip,
        np.copyto: _copyto,
        np.einsum: _einsum,
        np.empty_like: partial(_like, xp.empty_like),
        np.full_like: _full_like,
        np.ones_like: partial(_like, xp.ones_like),
        np.zeros_like: partial(_like, xp.zeros_like),
        np.histogram: _histogram,
        np.imag: lambda val: val.imag,
        np.iscomplexobj: lambda x: x.dtype in dtypes.COMPLEX,
        np.isrealobj: lambda x: x.dtype not in dtypes.COMPLEX,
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
        np.shape: lambda a: a.shape,
        np.size: lambda a, axis=None: np.size(np.broadcast_to(0, a.shape), axis),
        np.take_along_axis: lambda arr, indices, axis=-1: (
            NotImplemented if axis is None else xp.take_along_axis(arr, indices, axis=axis)
        ),
        np.tril: lambda m, k=0: xp.tril(m, k=k) if m.ndim > 1 else NotImplemented,
        np.triu: lambda m, k=0: xp.triu(m, k=k) if m.ndim > 1 else NotImplemented,
        np.linalg.qr: lambda a: xp.linalg.qr(a),
    }
    for theirs, ours, names in (
        (np, Array, _METHODS),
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
    try:
        _signature(function).bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def run(
    model: Array,
    function: Callable[..., Any],
    types: Collection[type],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    if not all(issubclass(each, (Array, np.ndarray)) for each in types):
        return NotImplemented
    if function in _CREATIONS and keywords.keys() <= {"dtype", "copy", "ndmin"}:
        create = getattr(xp, function.__name__)
        if _takes(create, arguments, keywords):
            return create(*arguments, **keywords, device=model.device)
    ours = _counterparts().get(function)
    options = {k: v for k, v in keywords.items() if not (k == "out" and v is None)}
    is_out_ours = not isinstance(options.get("out"), np.ndarray)
    if ours is not None and is_out_ours and _takes(ours, arguments, options):
        given = list(arguments)
        with suppress(NotNumbersError):
            if ours in vars(NdarrayMethods).values():
                given[0] = as_array_beside(function.__name__, *arguments, *options.values())
            if (result := ours(*given, **options)) is not NotImplemented:
                return result
    return host_fallback.run(function.__name__, function, arguments, keywords)
