"""``choice``, ``permutation``, ``permuted`` and ``shuffle``."""

import math
import operator
from collections.abc import MutableSequence
from typing import Any

import numpy as np

from gparray._backends.base import Backend
from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.casting import as_scalar
from gparray._core.device import DeviceLike
from gparray._core.dtypes import FLOAT64, INT64, HostArray
from gparray._core.shapes import IntsLike, Shape, to_axis, to_shape
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.outputs import check_casting, check_out, into
from gparray._functions.random.integers import below
from gparray._functions.random.parameters import read_device, read_parameter
from gparray._functions.random.stream import Draw, Stream
from gparray._functions.standard import utility
from gparray._functions.standard.creation import allocate
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import isnan, log
from gparray._functions.standard.indexing import take, take_along_axis
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.searching import count_nonzero, searchsorted
from gparray._functions.standard.sets import unique_all
from gparray._functions.standard.sorting import argsort, sort
from gparray._functions.standard.statistical import cumulative_sum
from gparray._ops.random import EXPONENTIAL, INTEGER
from gparray._runtime import Array, check_writable


def _random_order(draw: Draw, count: int, backend: Backend) -> Array:
    return argsort(draw.samples(INTEGER, (count,), backend, 2**64 - 1))


def _as_labels(given: Any) -> HostArray | None:
    """A sequence of strings or other objects as a NumPy array, since ours hold only numbers."""
    first = given
    while isinstance(first, (list, tuple)) and first:
        first = first[0]
    is_numeric = isinstance(first, (Array, int, float, complex))
    if is_numeric or not isinstance(given, (list, tuple, np.ndarray)):
        return None
    labels = np.asarray(given)
    return labels if labels.ndim and labels.dtype.kind in "OSUTMm" else None


def _population(caller: str, given: Any, axis: int, backend: Backend) -> tuple[Array | None, int]:
    """The array to choose from, or None if ``given`` is an integer, and the number of choices."""
    array = None if as_scalar(given) is not None else convert(given, backend=backend)
    if array is not None and array.ndim:
        return array, array.shape[to_axis(caller, axis, array.ndim)]
    try:
        return None, operator.index(given)
    except TypeError:
        raise ValueError(f"{caller} takes an integer or a sequence, not {given!r}") from None


def permutation(stream: Stream, x: ArrayLike, axis: int, device: DeviceLike | None) -> Any:
    if (labels := _as_labels(x)) is not None:
        labels = labels.copy()
        shuffle(stream, labels, axis)
        return labels
    backend = read_device("permutation", device, [x])
    array, count = _population("permutation", x, axis, backend)
    order = _random_order(stream.take(), max(count, 0), backend)
    return order if array is None else take(array, order, axis=axis)


def permuted(
    stream: Stream, x: ArrayLike, axis: int | None, out: Array | None, device: DeviceLike | None
) -> Array:
    array = convert(x, backend=read_device("permuted", device, [x, out]))
    if out is not None:
        check_writable(check_out(out))
        if out.shape != array.shape:
            raise ValueError(f"permuted: out has shape {out.shape}, but x has {array.shape}")
        check_casting("permuted", array.dtype, out.dtype, "safe")
    if axis is None:
        return into(out, reshape(permutation(stream, reshape(array, (-1,)), 0, None), array.shape))
    axis = to_axis("permuted", axis, array.ndim)
    words = stream.take().samples(INTEGER, array.shape, array._backend, 2**64 - 1)
    return into(out, take_along_axis(array, argsort(words, axis=axis), axis=axis))


def random_bytes(stream: Stream, length: int) -> bytes:
    (count,) = to_shape("bytes", operator.index(length))
    words = stream.take().samples(INTEGER, ((count + 7) // 8,), HOST, 2**64 - 1)
    return to_numpy(words).astype("<u8", copy=False).tobytes()[:count]


def shuffle(stream: Stream, x: Any, axis: int) -> None:
    if not isinstance(x, (Array, np.ndarray, MutableSequence)):
        raise TypeError(f"shuffle changes an array or a list, not a {type(x).__name__}")
    len(x)  # A 0-d array raises its TypeError.
    if isinstance(x, Array):
        check_writable(x)
        x[...] = permutation(stream, x, axis, None)
    elif isinstance(x, np.ndarray):
        if not x.flags.writeable:
            raise ValueError("shuffle: the array is read-only")
        count = x.shape[to_axis("shuffle", axis, x.ndim)]
        x[...] = x.take(to_numpy(_random_order(stream.take(), count, HOST)), axis)
    elif axis:
        raise NotImplementedError(f"shuffle: a {type(x).__name__} has only axis 0")
    else:
        items = list(x)
        for index, old_index in enumerate(_random_order(stream.take(), len(x), HOST).tolist()):
            x[index] = items[old_index]


def choice(
    stream: Stream,
    a: ArrayLike,
    size: IntsLike | None,
    replace: bool,
    p: ArrayLike | None,
    axis: int,
    device: DeviceLike | None,
) -> Any:
    if (labels := _as_labels(a)) is not None:
        count = labels.shape[to_axis("choice", axis, labels.ndim)]
        places = choice(stream, count, size, replace, p, 0, None if isinstance(p, Array) else "cpu")
        return labels.take(to_numpy(places), axis)
    backend = read_device("choice", device, [a, p])
    array, count = _population("choice", a, axis, backend)
    shape = () if size is None else to_shape("choice", size)
    wanted = math.prod(shape)
    if count <= 0 < wanted:
        raise ValueError(f"choice: a must be positive, or not empty, to take {wanted} samples")
    if count > 2**63:
        raise OverflowError(f"choice: a is {count}, but int64 counts only to 2**63")
    weights = None if p is None else _probabilities(p, count, backend)
    if not replace and wanted > max(count, 0):
        raise ValueError(f"choice: cannot take {wanted} of {count} when replace is False")
    if not replace and weights is not None and wanted > int(count_nonzero(weights)):
        raise ValueError(f"choice: p has fewer than {wanted} entries that are not zero")
    draw = stream.take()
    if not wanted:
        indices = allocate("choice", shape, INT64, backend)
    elif replace:
        indices = (
            below(draw, count, shape, backend)
            if weights is None
            else _weighted(draw, weights, shape)
        )
    else:
        order = (
            _distinct(draw, count, wanted, backend)
            if weights is None
            else _weighted_order(draw, weights)
        )
        indices = reshape(order[:wanted], shape, copy=True)
    return indices if array is None else take(array, indices, axis=axis)


def _probabilities(p: ArrayLike, count: int, backend: Backend) -> Array:
    given = read_parameter("choice", p, backend)
    if np.shape(given) != (count,):
        raise ValueError(f"choice: p must have shape {(count,)}, not {np.shape(given)}")
    weights = convert(given, FLOAT64)
    total, has_negative = weights.sum(), utility.any(weights < 0)
    if isnan(total):
        raise ValueError("choice: p contains NaN")
    if has_negative:
        raise ValueError("choice: p contains a negative probability")
    precision = finfo(given.dtype if given.dtype in dtypes.FLOATING else FLOAT64).eps
    if abs(total - 1) > math.sqrt(precision):
        raise ValueError(f"choice: p must sum to 1, not to {total}")
    return weights


def _weighted(draw: Draw, weights: Array, shape: Shape) -> Array:
    """Indices drawn with replacement, by a search in the cumulative weights.

    The weights are summed as integers, which is exact. So both devices agree, and a weight of zero
    is never drawn.
    """
    ends = cumulative_sum(convert(weights * 2.0**62, INT64))
    return searchsorted(ends, below(draw, ends[-1], shape, weights._backend), side="right")


def _weighted_order(draw: Draw, weights: Array) -> Array:
    """Indices drawn without replacement, by the method of Efraimidis and Spirakis.

    It sorts exponential samples, each divided by its weight.
    """
    waits = draw.samples(EXPONENTIAL[FLOAT64], weights.shape, weights._backend)
    return argsort(log(waits) - log(weights))


def _distinct(draw: Draw, count: int, wanted: int, backend: Backend) -> Array:
    """At least ``wanted`` distinct integers below ``count``, in a random order.

    For a few out of many, it drops the repeats from independent samples, and avoids a permutation.
    """
    if 4 * wanted > count:
        return _random_order(draw, count, backend)
    tries = wanted + wanted // 4
    while True:
        samples = below(draw, count, (tries,), backend)
        firsts = unique_all(samples).indices
        if firsts.size >= wanted:
            return take(samples, sort(firsts))
        tries *= 2
