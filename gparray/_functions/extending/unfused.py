"""Runs a user's kernel at the call: as CuPy's own kernel, or on cpu as its NumPy function."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from gparray._backends.base import Backend, SourceError
from gparray._backends.registry import HOST
from gparray._core.casting import cast
from gparray._core.dtypes import DType, HostArray
from gparray._core.shapes import Shape, broadcasts_to
from gparray._functions.extending.handover import call_natively
from gparray._functions.extending.parameters import Arguments, Parameters
from gparray._ops.elementwise import COPY
from gparray._ops.user import ElementwiseText, ReductionText
from gparray._runtime import (
    Array,
    apply,
    copy_to_numpy,
    from_numpy,
    is_shared,
    lend_to_numpy,
    new_dense,
    record_call,
    storage_key,
    write,
)

_MOST_KERNELS = 256


def run_alone(
    text: ElementwiseText | ReductionText,
    arguments: Arguments,
    shapes: Sequence[Shape],
    keywords: Mapping[str, Any],
    complaint: str,
) -> list[Array]:
    """``complaint`` is what the compiler said of the code that would have fused, if anything."""
    backend = arguments.backend
    outputs = arguments.outputs or [
        new_dense(backend, shape, dtype) for shape, dtype in zip(shapes, arguments.output_dtypes)
    ]
    # Threads run in any order, so one could read an input that another has overwritten.
    inputs = [apply(COPY, x) if _may_overlap(x, outputs) else x for x in arguments.inputs]
    try:
        call_natively(backend, _cupy_kernel(backend, text), [*inputs, *outputs], keywords)
    except SourceError as error:
        message = complaint or str(error)
    else:
        record_call(text.name, backend.device, _bytes_of(inputs), _bytes_of(outputs))
        return arguments.outputs or _as_results(outputs)
    raise RuntimeError(
        f"the kernel {text.name} did not compile. Every array keeps its value. "
        f"The compiler said:\n{message}"
    )


@lru_cache(maxsize=_MOST_KERNELS)
def _cupy_kernel(backend: Backend, text: ElementwiseText | ReductionText) -> Callable[..., Any]:
    return backend.user_kernel(text)


def _bytes_of(operands: Sequence[Any]) -> int:
    return sum(x.nbytes for x in operands if isinstance(x, Array))


def _may_overlap(x: object, outputs: Sequence[Array]) -> bool:
    return isinstance(x, Array) and any(
        storage_key(x) is storage_key(each) or (is_shared(x) and is_shared(each))
        for each in outputs
    )


def takes_outputs(function: Callable[..., Any], parameters: Parameters) -> bool:
    """Whether a kernel's NumPy function needs more positional arguments than the inputs."""
    try:
        declared = inspect.signature(function).parameters.values()
    except ValueError:  # Some compiled functions have no signature.
        return False
    needed = [
        each
        for place, each in enumerate(declared)
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        and each.default is each.empty
        and (place < len(parameters.inputs) or each.name not in ("axis", "size"))
    ]
    return len(needed) > len(parameters.inputs)


def run_on_host(
    function: Callable[..., Any],
    parameters: Parameters,
    arguments: Arguments,
    loop: Shape,
    shapes: Sequence[Shape],
    keywords: Mapping[str, Any],
    returned_shape: Shape | None = None,
) -> list[Array]:
    """The function gives the outputs in their ``shapes``, or else in ``returned_shape``.

    It works on copies of the outputs, so one that fails changes nothing.
    """
    kernel, dtypes = parameters.kernel, arguments.output_dtypes
    expected = list(shapes) if returned_shape is None else [returned_shape] * len(shapes)
    inputs = [
        _read_only(x, x.shape if each.is_raw else loop) if isinstance(x, Array) else x
        for each, x in zip(parameters.inputs, arguments.inputs)
    ]
    updated = []
    if takes_outputs(function, parameters):
        updated = [copy_to_numpy(x).reshape(s) for x, s in zip(arguments.outputs, expected)]
        updated = updated or list(map(np.zeros, expected, dtypes))
    with np.errstate(all="ignore"):
        returned = function(*inputs, *updated, **keywords)
    if returned is None:
        values = updated
    else:
        values = list(returned) if isinstance(returned, tuple) else [returned]
    if len(values) != len(shapes):
        raise TypeError(
            f"{kernel}: its cpu function must give {len(shapes)} outputs, not {len(values)}"
        )
    results = [
        from_numpy(_as_output(kernel, value, wanted, dtype).reshape(shape), HOST)
        for value, wanted, dtype, shape in zip(values, expected, dtypes, shapes)
    ]
    del inputs, returned, values  # They may be views that keep an output shared.
    for output, result in zip(arguments.outputs, results):
        write(output, COPY, result)
    record_call(kernel, HOST.device, _bytes_of(arguments.inputs), _bytes_of(results))
    return arguments.outputs or _as_results(results)


def _as_results(arrays: list[Array]) -> list[Array]:
    """New outputs with no axes act as scalars, as those of a fused kernel do."""
    for x in arrays:
        x._is_scalar = not x.ndim
    return arrays


def _read_only(x: Array, shape: Shape) -> HostArray:
    return np.broadcast_to(lend_to_numpy(x), shape)


def _as_output(kernel: str, value: Any, shape: Shape, dtype: DType) -> HostArray:
    data = np.asarray(value)
    if not broadcasts_to(data.shape, shape):
        raise ValueError(
            f"{kernel}: its cpu function gave shape {data.shape} for an output of shape {shape}"
        )
    data = data if data.dtype == dtype else cast(data, dtype)
    return np.asarray(np.broadcast_to(data, shape), order="C")
