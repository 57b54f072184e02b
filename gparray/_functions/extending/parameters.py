"""Reads a kernel's parameter lists, and matches a call's arguments to them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from gparray._backends.base import Backend
from gparray._backends.cuda.codegen.user import C_TYPES
from gparray._core.casting import SCALAR_DTYPES, cast_scalar
from gparray._core.dtypes import DType, to_dtype
from gparray._core.shapes import Shape
from gparray._functions.arguments.conversion import is_array_like, on_one_device
from gparray._functions.extending.handover import refuse_traced
from gparray._runtime import Array, check_writable

IDENTIFIER = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Parameter(NamedTuple):
    name: str
    placeholder: str  # Empty if the dtype is fixed.
    dtype: DType | None
    is_raw: bool


class Parameters(NamedTuple):
    kernel: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]

    @property
    def all(self) -> tuple[Parameter, ...]:
        return self.inputs + self.outputs


# For each placeholder, in alphabetical order, its dtype in one call.
Types = tuple[tuple[str, DType], ...]


class Arguments(NamedTuple):
    """A call's arguments: arrays on one device, and NumPy scalars of their parameters' dtypes."""

    backend: Backend
    inputs: list[Any]
    outputs: list[Array]  # Empty if the call gave none.
    types: Types
    output_dtypes: list[DType]
    has_cupy_objects: bool  # Such as a texture, which only CuPy can pass to a kernel.


def read_parameters(kernel: str, in_params: str, out_params: str) -> Parameters:
    if not IDENTIFIER.fullmatch(kernel):
        raise ValueError(f"a kernel's name must be a C identifier, not {kernel!r}")
    inputs, outputs = (
        tuple([_read(kernel, each) for each in text.split(",")]) if text.strip() else ()
        for text in (in_params, out_params)
    )
    names = [each.name for each in inputs + outputs]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{kernel} has two parameters named {repeated[0]}")
    return Parameters(kernel, inputs, outputs)


def _read(kernel: str, text: str) -> Parameter:
    words = text.split()
    if len(words) < 2 or words[:-2] not in ([], ["raw"]) or not IDENTIFIER.fullmatch(words[-1]):
        raise ValueError(
            f"{kernel}: {text.strip()!r} is not a parameter; write a type and a name, as in "
            "'float32 x', 'T x' or 'raw T x'"
        )
    kind, name = words[-2:]
    if len(kind) == 1 and IDENTIFIER.fullmatch(kind):
        return Parameter(name, kind, None, len(words) == 3)
    try:
        dtype = to_dtype(kind)
    except TypeError:
        raise TypeError(
            f"{kernel}: the type of {name} must be a dtype's name or one letter, not {kind!r}"
        ) from None
    return Parameter(name, "", _supported(kernel, name, dtype), len(words) == 3)


def _supported(kernel: str, name: str, dtype: DType) -> DType:
    if dtype not in C_TYPES:
        raise TypeError(f"{kernel}: {name} is {dtype}, which has no C type; use astype first")
    return dtype


def dtype_of(parameter: Parameter, types: Types) -> DType:
    return dict(types)[parameter.placeholder] if parameter.dtype is None else parameter.dtype


def bind(parameters: Parameters, given: Sequence[Any]) -> Arguments:
    """Converts and checks a call's positional arguments."""
    kernel, count, declared = parameters.kernel, len(parameters.inputs), parameters.all
    if len(given) not in (count, len(declared)):
        raise TypeError(
            f"{kernel} takes {count} arguments, or {len(declared)} with its outputs, "
            f"not {len(given)}"
        )
    for parameter, output in zip(parameters.outputs, given[count:]):
        if not isinstance(output, Array):
            raise TypeError(
                f"{kernel}: the output {parameter.name} must be a gparray array, "
                f"not {type(output).__name__}"
            )
        check_writable(output)
    places = [
        k for k, each in enumerate(given) if type(each) in SCALAR_DTYPES or is_array_like(each)
    ]
    backend, converted = on_one_device(kernel, [given[k] for k in places])
    operands = list(given)
    for place, operand in zip(places, converted):
        operands[place] = operand
    textures = set[str]()
    for place, (parameter, operand) in enumerate(zip(declared, given)):
        if place not in places:
            if not backend.is_texture(operand):
                raise TypeError(
                    f"{kernel}: {parameter.name} must be an array or a number, "
                    f"not {type(operand).__name__}"
                )
            textures.add(parameter.name)
    refuse_traced(kernel, [each for each in converted if isinstance(each, Array)])
    typed = [each for each in declared if each.name not in textures]
    types = _find_types(kernel, typed, dict(zip([each.name for each in declared], operands)))
    for place in places:
        if not isinstance(operands[place], Array):
            operands[place] = cast_scalar(operands[place], dtype_of(declared[place], types))
    dtypes = [dtype_of(each, types) for each in parameters.outputs]
    return Arguments(backend, operands[:count], operands[count:], types, dtypes, bool(textures))


def _find_types(kernel: str, parameters: Sequence[Parameter], operands: dict[str, Any]) -> Types:
    """Arrays settle the placeholders, and are never cast."""
    found: dict[str, DType] = {}
    for name, placeholder, fixed, _ in parameters:
        if not isinstance(x := operands.get(name), Array):
            continue
        dtype = _supported(kernel, name, x.dtype)
        wanted = found.setdefault(placeholder, dtype) if fixed is None else fixed
        if dtype != wanted:
            reason = f", as the other arrays of type {placeholder} are" if placeholder else ""
            raise TypeError(
                f"{kernel}: {name} must be {wanted}{reason}, not {dtype}; convert it with astype"
            )
    for each in parameters:
        if each.placeholder and each.placeholder not in found:
            raise TypeError(
                f"{kernel}: no array settles the type {each.placeholder} of {each.name}; pass an "
                "array for it, or name a dtype in the parameter list"
            )
    return tuple(sorted(found.items()))


def broadcast_operands(parameters: Sequence[Parameter], operands: Sequence[Any]) -> list[Shape]:
    """The shapes of the arrays that take part in broadcasting."""
    pairs = zip(parameters, operands)
    return [x.shape for each, x in pairs if isinstance(x, Array) and not each.is_raw]


def output_shapes(parameters: Parameters, arguments: Arguments, shape: Shape) -> list[Shape]:
    """Checks that the given outputs have this shape, unless they are raw."""
    for parameter, x in zip(parameters.outputs, arguments.outputs):
        if not parameter.is_raw and x.shape != shape:
            raise ValueError(
                f"{parameters.kernel}: the output {parameter.name} must have shape {shape}, "
                f"not {x.shape}"
            )
    return [x.shape for x in arguments.outputs] or [shape] * len(parameters.outputs)
