"""Calls a ufunc with NumPy's keywords: ``out``, ``where``, ``dtype``, ``casting`` and ``order``."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gparray._core.dtypes import BOOL, DType, to_dtype
from gparray._functions.arguments import foreign
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array_beside,
    convert,
    on_one_device,
)
from gparray._functions.arguments.memory_order import Order, in_order, resolve_order, to_order
from gparray._functions.arguments.outputs import Casting, check_casting, check_out, into_where
from gparray._functions.standard.data_types import operand_type
from gparray._ops import elementwise as ops
from gparray._runtime import Array

Out: TypeAlias = Array | tuple[Array | None, ...] | None
Where: TypeAlias = ArrayLike


class Definition(NamedTuple):
    """What a ufunc computes, and what its methods may assume."""

    name: str
    compute: Callable[..., Any]  # Takes the operands alone.
    nin: int
    nout: int = 1
    identity: float | None = None
    # Whether it is associative and commutative. With no identity, it must be idempotent too.
    is_reorderable: bool = False
    operation: ops.Elementwise | None = None  # None for a composition of other functions.
    model: np.ufunc | None = None  # The ufunc whose dtypes it follows, if not NumPy's of its name.


def call(
    function: Definition,
    arguments: Sequence[Any],
    *,
    out: Out = None,
    where: Where = True,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
    order: Order = "K",
    subok: bool = True,
    **unknown: object,
) -> Any:
    """Calls the function. The arguments are its operands, which its outputs may follow."""
    name, operands = function.name, arguments[: function.nin]
    if unknown:
        raise TypeError(f"{name}() got an unexpected keyword argument {next(iter(unknown))!r}")
    targets = _targets(function, arguments, out)
    arrays = [check_out(each) for each in targets if each is not None]
    is_plain = dtype is None and casting == "same_kind" and order == "K"
    if is_plain and where is True and not arrays:
        theirs = foreign.ufunc_for(name, operands)
        return (theirs or function.compute)(*operands)

    operands = on_one_device(name, [*arrays, *operands])[1][len(arrays) :]
    if dtype is not None or casting not in ("same_kind", "unsafe"):
        operands = _in_loop_dtypes(function, operands, dtype, casting)
    computed = function.compute(*operands)
    layout = resolve_order(to_order(name, order), *(x for x in operands if isinstance(x, Array)))
    results = []
    for target, result in zip(targets, computed if function.nout > 1 else [computed]):
        if dtype is not None and result.dtype != to_dtype(dtype) and function.nout == 1:
            raise TypeError(f"{name} cannot give {to_dtype(dtype)} for these operands")
        if target is None:
            result = in_order(result, layout)
        else:
            check_casting(name, result.dtype, target.dtype, casting)
            result = convert(result, target.dtype, target._backend)
        results.append(into_where(name, target, where, result))
    return tuple(results) if function.nout > 1 else results[0]


def _targets(function: Definition, arguments: Sequence[Any], out: Out) -> tuple[Any, ...]:
    """An array or None for each result, from the arguments after the operands or from ``out``."""
    name, _, nin, nout, *_ = function
    if not nin <= len(arguments) <= nin + nout:
        raise TypeError(
            f"{name}() takes from {nin} to {nin + nout} positional arguments, not {len(arguments)}"
        )
    if out is None:
        return (*arguments[nin:], *[None] * nout)[:nout]
    if len(arguments) > nin:
        raise TypeError(f"{name}() got out both by position and by name")
    targets = out if isinstance(out, tuple) else (out,)
    if len(targets) != nout:
        raise ValueError(f"{name}: out must hold {nout} arrays, not {len(targets)}")
    return targets


def _in_loop_dtypes(
    function: Definition, operands: Sequence[Any], dtype: DTypeLike | None, casting: Casting
) -> list[Array]:
    """Casts the operands as NumPy does to get results of this dtype, or of any if it is None."""
    types = [BOOL if each is bool else each for each in map(operand_type, operands)]
    wanted: DType | None = None if dtype is None else to_dtype(dtype)
    # The functions that NumPy lacks take and give floats, as its square root does.
    model = function.model or getattr(np, function.name, np.sqrt)
    loop = model.resolve_dtypes(
        (*types, *[None] * function.nout),
        signature=(*[None] * function.nin, *[wanted] * function.nout),
        casting=casting,
    )
    backend = as_array_beside(function.name, operands[0], *operands)._backend
    return [convert(x, to_dtype(each), backend) for x, each in zip(operands, loop)]
