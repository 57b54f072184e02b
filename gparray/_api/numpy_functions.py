"""``__array_function__``: NumPy's functions run on the device where we have their like."""

import inspect
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any

import numpy as np

import gparray as xp  # Still loading, so its names are for the functions' bodies alone.
from gparray._api import host_fallback
from gparray._api.array import Array
from gparray._api.conversion import as_array_beside
from gparray._api.dispatch import write
from gparray._api.methods import NdarrayMethods
from gparray._api.numpy_names import padding
from gparray._core import dtypes
from gparray._ops.elementwise import COPY

# NumPy gives these the same arguments as its methods.
_METHODS = (
    "all any argmax argmin argsort cumprod cumsum diagonal dot max mean min nonzero prod ravel "
    "repeat round searchsorted squeeze std sum take trace var"
)
# Our functions of these names take NumPy's arguments, or else fewer of them.
_SAME_NAMES = (
    "astype bincount broadcast_arrays broadcast_to can_cast convolve cumulative_prod "
    "cumulative_sum diag isin matrix_transpose meshgrid moveaxis nanargmax nanargmin "
    "nancumprod nancumsum nanmax nanmean nanmedian nanmin nanprod nanstd nansum nanvar median "
    "result_type swapaxes tile unique_all unique_counts unique_inverse "
    "unique_values unravel_index unstack"
)
# These reach us through NumPy's ``like`` argument.
_CREATIONS = (np.arange, np.asarray, np.empty, np.eye, np.full, np.ones, np.zeros)
_SAME_IN_LINALG = (
    "cholesky cross det diagonal eigh eigvalsh inv lstsq matmul matrix_norm matrix_power "
    "matrix_transpose outer slogdet solve svdvals tensordot trace vecdot vector_norm"
)


def _where(condition: Any, *choices: Any) -> Any:
    return xp.where(condition, *choices) if choices else xp.nonzero(condition)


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


def _norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    count = x.ndim if axis is None else np.size(axis)
    if ord is None or count == 1:
        return xp.linalg.vector_norm(x, axis=axis, keepdims=keepdims, ord=2 if ord is None else ord)
    is_matrix = axis is None and count == 2
    return xp.linalg.matrix_norm(x, keepdims=keepdims, ord=ord) if is_matrix else NotImplemented


def _pad(
    array: Array, pad_width: Any, mode: Any = "constant", *, constant_values: Any = None
) -> Any:
    if mode not in padding.MODES or isinstance(pad_width, dict):
        return NotImplemented
    return xp.pad(array, pad_width, mode, constant_values=constant_values)


def _einsum(subscripts: Any, *operands: Any, dtype: Any = None, optimize: Any = False) -> Any:
    is_text = isinstance(subscripts, str)
    return xp.einsum(subscripts, *operands, dtype=dtype) if is_text else NotImplemented


def _copyto(dst: Any, src: Any) -> Any:
    if not isinstance(dst, Array):
        return NotImplemented
    write(dst, COPY, src)
    return None


def _along(
    transform: Callable[..., Array], a: Any, n: Any = None, axis: int = -1, norm: Any = None
) -> Array:
    return transform(a, n=n, axis=axis, norm=norm or "backward")


def _over(
    transform: Callable[..., Array], a: Any, s: Any = None, axes: Any = None, norm: Any = None
) -> Array:
    return transform(a, s=s, axes=axes, norm=norm or "backward")


@cache
def _counterparts() -> dict[object, Callable[..., Any]]:
    """Each takes NumPy's arguments, or gives NotImplemented for those that it cannot serve."""
    table: dict[object, Callable[..., Any]] = {
        np.amax: Array.max,
        np.amin: Array.min,
        np.around: Array.round,
        np.clip: _clip,
        np.concatenate: lambda arrays, axis=0: xp.concat(arrays, axis=axis),
        np.copy: lambda a, order="K": a.copy(order),
        np.copyto: _copyto,
        np.count_nonzero: lambda a, axis=None, *, keepdims=False: xp.count_nonzero(
            a, axis=axis, keepdims=keepdims
        ),
        np.diff: lambda a, n=1, axis=-1, prepend=None, append=None: xp.diff(
            a, n=n, axis=axis, prepend=prepend, append=append
        ),
        np.einsum: _einsum,
        np.empty_like: lambda a, dtype=None: xp.empty_like(a, dtype=dtype),
        np.expand_dims: lambda a, axis: xp.expand_dims(a, axis),
        np.flip: lambda m, axis=None: xp.flip(m, axis=axis),
        np.full_like: lambda a, fill_value, dtype=None: xp.full_like(a, fill_value, dtype=dtype),
        np.imag: lambda val: val.imag,
        np.iscomplexobj: lambda x: x.dtype in dtypes.COMPLEX,
        np.isrealobj: lambda x: x.dtype not in dtypes.COMPLEX,
        np.ndim: lambda a: a.ndim,
        np.ones_like: lambda a, dtype=None: xp.ones_like(a, dtype=dtype),
        np.pad: _pad,
        np.put_along_axis: lambda arr, indices, values, axis: (
            xp.put_along_axis(arr, indices, values, axis)
            if isinstance(arr, Array)
            else NotImplemented
        ),
        np.real: lambda val: val.real,
        np.reshape: lambda a, shape, order="C", *, copy=None: a.reshape(
            shape, order=order, copy=copy
        ),
        np.roll: lambda a, shift, axis=None: xp.roll(a, shift, axis=axis),
        np.shape: lambda a: a.shape,
        np.size: lambda a, axis=None: np.size(np.broadcast_to(0, a.shape), axis),
        np.sort: lambda a, axis=-1, kind=None, *, stable=None: (
            xp.sort(a.ravel()) if axis is None else xp.sort(a, axis=axis)
        ),
        np.stack: lambda arrays, axis=0: xp.stack(arrays, axis=axis),
        np.take_along_axis: lambda arr, indices, axis=-1: (
            NotImplemented if axis is None else xp.take_along_axis(arr, indices, axis=axis)
        ),
        np.tensordot: lambda a, b, axes=2: xp.tensordot(a, b, axes=axes),
        np.transpose: lambda a, axes=None: a.transpose(axes),
        np.tril: lambda m, k=0: xp.tril(m, k=k) if m.ndim > 1 else NotImplemented,
        np.triu: lambda m, k=0: xp.triu(m, k=k) if m.ndim > 1 else NotImplemented,
        np.where: _where,
        np.zeros_like: lambda a, dtype=None: xp.zeros_like(a, dtype=dtype),
        np.fft.fftshift: lambda x, axes=None: xp.fft.fftshift(x, axes=axes),
        np.fft.ifftshift: lambda x, axes=None: xp.fft.ifftshift(x, axes=axes),
        np.linalg.norm: _norm,
        np.linalg.qr: lambda a: xp.linalg.qr(a),
        np.linalg.svd: lambda a, full_matrices=True: xp.linalg.svd(a, full_matrices=full_matrices),
    }
    for name in (
        "fft",
        "ifft",
        "rfft",
        "irfft",
        "hfft",
        "ihfft",
        "fftn",
        "ifftn",
        "rfftn",
        "irfftn",
    ):
        table[getattr(np.fft, name)] = partial(
            _over if name[-1] == "n" else _along, getattr(xp.fft, name)
        )
    for theirs, ours, names in (
        (np, Array, _METHODS),
        (np, xp, _SAME_NAMES),
        (np.linalg, xp.linalg, _SAME_IN_LINALG),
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
    if function in _CREATIONS and keywords.keys() <= {"dtype", "copy"}:
        create = getattr(xp, function.__name__)
        if _takes(create, arguments, keywords):
            return create(*arguments, **keywords, device=model.device)
    ours = _counterparts().get(function)
    options = {k: v for k, v in keywords.items() if not (k == "out" and v is None)}
    is_out_ours = not isinstance(options.get("out"), np.ndarray)
    if ours is not None and is_out_ours and _takes(ours, arguments, options):
        given = list(arguments)
        if ours in vars(NdarrayMethods).values():
            given[0] = as_array_beside(function.__name__, *arguments, *options.values())
        if (result := ours(*given, **options)) is not NotImplemented:
            return result
    return host_fallback.run(function.__name__, function, arguments, keywords)
