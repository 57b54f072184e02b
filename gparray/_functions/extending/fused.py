"""Turns a user's kernel into operations of the graph, which fuse like any others."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gparray._backends.base import Backend, SourceError
from gparray._backends.cuda.codegen.user import (
    C_TYPES,
    INDEX_TYPE,
    INDEXER_TYPE,
    Function,
    Variable,
    generate_user_code,
)
from gparray._core import dtypes
from gparray._core.casting import cast_scalar
from gparray._core.dtypes import INT64, DType
from gparray._core.shapes import broadcast_shapes
from gparray._functions.arguments.conversion import convert
from gparray._functions.extending.parameters import (
    IDENTIFIER,
    Parameter,
    Parameters,
    Types,
    dtype_of,
)
from gparray._ops.elementwise import COPY, Elementwise
from gparray._ops.user import ElementwiseText, ReductionText, UserCode, UserStep, user_operation
from gparray._runtime import Array, apply, write

_MOST_KERNELS = 256  # Each is kept for one device and one set of dtypes.
_MOST_PARAMETERS = 24  # The scheduler cannot split one call that has too many operands.
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
# A fused step may run on any thread, more than once or not at all, and beside another kernel's
# code. Source that would notice, or that reaches outside its namespace, cannot be such a step.
_NEEDS_OWN_LAUNCH = re.compile(
    r"\b(threadIdx|blockIdx|blockDim|gridDim|__shared__|__sync\w+|__\w+_sync|__activemask"
    r"|atomic[A-Z]\w*|printf|assert|__trap|clock(64)?|malloc|asm|__asm__|volatile|extern)\b"
    r"|#\s*(include|pragma(?!\s+unroll))"
)
_INDEXERS = ("_in_ind", "_out_ind")
_REDUCE_TYPES = {c_type: dtype for dtype, c_type in C_TYPES.items()} | {
    "complex<float>": dtypes.COMPLEX64,
    "complex<double>": dtypes.COMPLEX128,
    "unsigned": dtypes.UINT32,
}
# Guesses at instructions, as in an operation's ``code_size``.
_DIVISION_SIZE, _CALL_SIZE, _LOOP_SIZE = 20, 30, 300
_CHEAP_CALL = re.compile(r"\w|if|return|int|float|double|(f?(abs|min|max)|fma|floor|ceil)f?")


class Steps(NamedTuple):
    """A function of the user's code: an operation for each output, and the operands' names."""

    operations: tuple[Elementwise, ...]
    dtypes: tuple[DType, ...]  # Of the operands, and then of the outputs.
    operands: tuple[str, ...]

    def pick(self, values: Mapping[str, Any]) -> list[Any]:
        return [values[name] for name in self.operands]

    def repeat(self, name: str, given: Sequence[Any]) -> list[Array]:
        """Runs on arrays and numbers of kinds that have passed every check before."""
        arrays = [x for x in given if isinstance(x, Array)]
        # Reading its shape also stores `x[mask]`, so the code never sees unselected elements.
        shapes = [x.shape for x in arrays]
        if shapes.count(shapes[0]) < len(shapes):
            broadcast_shapes(name, shapes)
        pairs = zip(given, self.dtypes)
        operands = [x if isinstance(x, Array) else cast_scalar(x, dtype) for x, dtype in pairs]
        return self.run(arrays[0]._backend, operands, ())

    def run(self, backend: Backend, operands: list[Any], outputs: Sequence[Array]) -> list[Array]:
        """Records the calls. Given outputs are operands too, since the code may read them."""
        operations = self.operations
        if len(operations) == len(outputs) == 1:
            write(outputs[0], operations[0], *operands, *outputs)
            return list(outputs)
        if len(operations) > 1:
            # Each call has its own copy of a scalar, which would hide that they are one call.
            operands = [
                convert(x, None, backend) if isinstance(x, np.generic) else x for x in operands
            ]
        results = [apply(operation, *operands, *outputs) for operation in operations]
        for output, result in zip(outputs, results):
            write(output, COPY, result)
        return list(outputs or results)


class Compiled(NamedTuple):
    """A kernel's functions by name. If there are none, it must run alone."""

    functions: dict[str, Steps]
    complaint: str = ""  # What the compiler said, if it is the reason.


def kinds_of(given: Sequence[Any]) -> tuple[object, ...]:
    """All that the checks of a call depend on, apart from shapes and values."""
    return tuple([(x.dtype, x._backend) if isinstance(x, Array) else type(x) for x in given])


def may_fuse(text: ElementwiseText | ReductionText, parameters: Parameters) -> bool:
    """Whether the kernel only computes each element's outputs from that element's inputs."""
    if text.options or any(each.is_raw for each in parameters.all):
        return False
    if not parameters.outputs or len(parameters.all) > _MOST_PARAMETERS:
        return False
    if isinstance(text, ReductionText):
        pieces = [text.map_expr, text.reduce_expr, text.post_map_expr, text.identity]
    elif text.loop_prep or text.after_loop:
        return False
    else:
        pieces = [text.operation]
    return not _NEEDS_OWN_LAUNCH.search(_COMMENT.sub(" ", "\n".join([text.preamble, *pieces])))


@lru_cache(maxsize=_MOST_KERNELS)
def compile_elementwise(
    backend: Backend, text: ElementwiseText, parameters: Parameters, types: Types
) -> Compiled:
    names = _names_in(text.preamble, text.operation)
    inputs = _variables(parameters.inputs, types)
    inputs += (Variable("i", INT64, INDEX_TYPE),) * ("i" in names)
    inputs += (Variable("_ind", INT64, INDEXER_TYPE),) * ("_ind" in names)
    function = Function("operation", inputs, _variables(parameters.outputs, types), text.operation)
    return _compile(backend, text, dict(types), [function])


@lru_cache(maxsize=_MOST_KERNELS)
def compile_reduction(
    backend: Backend,
    text: ReductionText,
    parameters: Parameters,
    types: Types,
    scalars: tuple[Parameter, ...],
) -> Compiled:
    """``scalars`` are the inputs that were given as numbers, which ``post_map_expr`` can read."""
    outputs = _variables(parameters.outputs, types)
    dtype: DType | None = outputs[0].dtype
    if text.reduce_type is not None:
        dtype = (_REDUCE_TYPES | dict(types)).get(" ".join(text.reduce_type.split()))
    if dtype is None:  # Such as a struct, which no array can hold.
        return Compiled({})

    def indexers(piece: str) -> tuple[Variable, ...]:
        names = _names_in(text.preamble, piece)
        return tuple([Variable(name, INT64, INDEXER_TYPE) for name in _INDEXERS if name in names])

    a, b, result = (Variable(name, dtype) for name in ("a", "b", "_result"))
    mapped = _variables(parameters.inputs, types) + indexers(text.map_expr)
    visible = _variables([each for each in scalars if each.name != "a"], types)
    functions = [
        Function("map_expr", mapped, (result,), text.map_expr, True),
        Function("reduce_expr", (a, b), (result,), text.reduce_expr, True),
        Function("identity", (), (result,), f"_result = _type_reduce({text.identity})"),
        Function(
            "post_map_expr",
            (a, *visible, *indexers(text.post_map_expr)),
            outputs,
            text.post_map_expr,
        ),
    ]
    return _compile(backend, text, dict(types, _type_reduce=dtype), functions)


def _names_in(*pieces: str) -> set[str]:
    return set(IDENTIFIER.findall("\n".join(pieces)))


def _variables(parameters: Sequence[Parameter], types: Types) -> tuple[Variable, ...]:
    return tuple([Variable(each.name, dtype_of(each, types)) for each in parameters])


def _compile(
    backend: Backend,
    text: ElementwiseText | ReductionText,
    typedefs: Mapping[str, DType],
    functions: Sequence[Function],
) -> Compiled:
    """Compiles the code by itself, so that it cannot fail later in a kernel with others' work."""
    code = generate_user_code(text.name, text.preamble, typedefs, functions)
    try:
        backend.check_user_code(code)
    except SourceError as error:
        return Compiled({}, str(error))
    return Compiled({each.name: _steps(text.name, text.preamble, code, each) for each in functions})


def _steps(label: str, preamble: str, code: UserCode, function: Function) -> Steps:
    operands = tuple([each.dtype for each in function.inputs + function.outputs])
    size = max(_code_size(f"{preamble}\n{function.text}") // len(function.outputs), 1)
    operations = [
        user_operation(UserStep.of(label, code, function.name, k), operands, output.dtype, size)
        for k, output in enumerate(function.outputs)
    ]
    names = tuple([each.name for each in function.inputs])
    return Steps(tuple(operations), operands, names)


def _code_size(source: str) -> int:
    """A guess from the text, which decides how far to unroll, and whether to compute twice."""
    source = _COMMENT.sub(" ", source)
    loops = len(re.findall(r"\b(?:for|while)\b", source))
    calls = sum(not _CHEAP_CALL.fullmatch(each) for each in re.findall(r"(\w+)\s*\(", source))
    divisions = len(re.findall(r"[/%]", source))
    others = len(re.findall(r"[-+*?&|^<>]+", source))
    return _LOOP_SIZE * loops + _CALL_SIZE * calls + _DIVISION_SIZE * divisions + others
