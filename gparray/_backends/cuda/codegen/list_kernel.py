"""Generates the list kernel, and translates Programs into the statements that it interprets.

``kernels/list.cuh`` has the interpreter's loop, and the structs whose bytes are written here.
"""

import struct
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from gparray._backends.cuda import limits, queue_limits
from gparray._backends.cuda.codegen.source import KernelSource, dtype_name
from gparray._backends.lowering import Part, split_at_reductions
from gparray._core.dtypes import BOOL, COMPLEX, FLOAT32, FLOAT64, INT32, INT64, DType
from gparray._core.program import Program
from gparray._ops.elementwise import ASTYPE, BY_NAME, COPY, WHERE
from gparray._ops.reductions import REDUCTIONS, SUM

_HEADER, _OPERAND = struct.Struct("<12x4B4xBxH"), struct.Struct("<20xBB2x")
_NUMBER, _TOTAL = 0, 16
_SUMMED = {FLOAT32: 1, FLOAT64: 2}

# Every process that has a new kernel cache compiles these, so they are only the commonest.
_ARITHMETIC = "add subtract multiply negative abs square maximum minimum ramp"
_COMPARISONS = "equal not_equal less less_equal greater greater_equal"
_REAL = f"{_ARITHMETIC} {_COMPARISONS} divide divide_parts sqrt floor isnan exp log pow"
_INTEGER = f"{_ARITHMETIC} {_COMPARISONS} bitwise_and bitwise_or bitwise_xor"
_NAMES = {
    FLOAT64: _REAL,
    FLOAT32: _REAL,
    INT64: _INTEGER,
    INT32: _INTEGER,
    BOOL: "logical_and logical_or logical_not bitwise_and bitwise_or bitwise_invert",
}


class _Operation(NamedTuple):
    name: str
    dtype: DType  # Of all its arguments.
    cast_to: DType | None = None


def _list_operations() -> Iterator[_Operation]:
    for dtype, names in _NAMES.items():
        yield from (_Operation(name, dtype) for name in names.split())
    yield from (_Operation(ASTYPE.name, *pair) for pair in permutations(_NAMES, 2))


# These are defined as another operation on the arguments at these places, and need no code.
_REWRITES = {
    "greater": ("less", (1, 0)),
    "greater_equal": ("less_equal", (1, 0)),
    "square": ("multiply", (0, 0)),
    "divide_parts": ("divide", (0, 1)),
    "logical_and": ("bitwise_and", (0, 1)),
    "logical_or": ("bitwise_or", (0, 1)),
}
_OPERATIONS = list(_list_operations())
_CODED = [each for each in _OPERATIONS if each.name not in _REWRITES]
# Code 0 is `where`, which only moves bits, and so serves every dtype.
_CODES = {operation: code for code, operation in enumerate(_CODED, 1)}


class ListVariant(NamedTuple):
    """Stands for the list kernel among the variants of other kernels."""


def generate_list_kernel() -> KernelSource:
    """Generates a body that declares ``Arguments`` and ``run``, as an elementwise kernel's does."""
    cases = []
    for (name, dtype, cast_to), code in _CODES.items():
        template = "" if cast_to is None else f"<{dtype_name(cast_to)}>"
        arguments = [f"typed<{dtype_name(dtype)}>({each})" for each in "abc"[: BY_NAME[name].arity]]
        cases.append(f"case {code}: return untyped(gp::{name}{template}({', '.join(arguments)}));")
    switch = "\n      ".join(cases)
    body = f"""
using namespace gp::list;

struct Interpreter {{
  static constexpr int words = {queue_limits.LIST_BYTES // 8};
  static constexpr int values = {queue_limits.LIST_VALUES + 1};
  static constexpr int threads = {limits.BLOCK_THREADS}, terms = {queue_limits.TINY_ELEMENTS};

  static GP_INLINE gp::uint64 apply(int operation, gp::uint64 a, gp::uint64 b, gp::uint64 c) {{
    switch (operation) {{
      {switch}
      default: return a ? b : c;
    }}
  }}
}};

struct Arguments {{ gp::uint64 words[Interpreter::words]; }};

GP_INLINE void run(const Arguments& a, gp::int64) {{ gp::list::run<Interpreter>(a.words); }}
"""
    headers = frozenset({"list", *(BY_NAME[each.name].header for each in _CODES)})
    return KernelSource("gparray_list", headers, body)


class Field(NamedTuple):
    """An operand in a statement's bytes. Each place is -1 if the operand has no such thing."""

    offset: int
    strided: int  # Its place among the Program's strided values,
    address: int  # among its buffers,
    scalar: int  # and among its scalars.
    scalar_bytes: int


class Template(NamedTuple):
    """A statement's bytes, with blanks for the loop and for the fields."""

    data: bytes
    fields: list[Field]


def translate(program: Program) -> list[Template]:
    """The Program as statements: one, or two for a sum, or none if the kernel cannot run it."""
    if any(each.kind == "table" for each in program.inputs):
        return []
    reductions = [step for step in program.steps if step.operation in REDUCTIONS]
    if not reductions:
        whole = Part(program, tuple(range(len(program.inputs))), program.outputs)
        templates = [_translate_part(program, whole, is_summed=False)]
    elif [step.operation for step in reductions] == [SUM.name] and not program.full_outputs:
        (only,), after = split_at_reductions(program)
        templates = [
            _translate_part(program, only.body, is_summed=True),
            _translate_part(program, after, is_summed=False),
        ]
    else:
        return []
    made = [each for each in templates if each is not None]
    fits = 8 + sum(len(each.data) for each in made) <= queue_limits.LIST_BYTES
    return made if fits and len(made) == len(templates) else []


def _translate_part(program: Program, part: Part, *, is_summed: bool) -> Template | None:
    own = part.program
    dtypes = [own.dtype_of(value) for value in range(len(own.inputs) + len(own.steps))]
    if COMPLEX.intersection(dtypes) or (is_summed and dtypes[own.outputs[0]] not in _SUMMED):
        return None
    if (translated := _translate_steps(own)) is None:
        return None
    steps, results = translated
    operands, fields = _translate_operands(program, part.sources, [] if is_summed else results)
    steps += bytes(-len(steps) % 8)
    header = _HEADER.pack(
        len(own.inputs),
        0 if is_summed else len(results),
        sum(step.operation != COPY.name for step in own.steps),
        _SUMMED[dtypes[own.outputs[0]]] if is_summed else 0,
        results[0] if is_summed else 0,
        (_HEADER.size + len(operands) + len(steps)) // 8,
    )
    return Template(header + operands + steps, fields)


def _translate_steps(program: Program) -> tuple[bytes, list[int]] | None:
    """The steps' bytes, and the values of the outputs. A copy only renames a value."""
    values = list(range(len(program.inputs)))
    steps: list[list[int]] = []
    for name, dtype, arguments in program.steps:
        if name == COPY.name:
            values.append(values[arguments[0]])
            continue
        if name in _REWRITES:
            name, places = _REWRITES[name]
            arguments = tuple(arguments[place] for place in places)
        first, *others = (program.dtype_of(value) for value in arguments)
        if name == WHERE.name and first == BOOL:
            code = 0
        else:
            operation = _Operation(name, first, dtype if name == ASTYPE.name else None)
            if operation not in _CODES or any(other != first for other in others):
                return None
            code = _CODES[operation]
        values.append(len(program.inputs) + len(steps))
        steps.append([code, *(values[value] for value in (arguments * 3)[:3])])
    if len(program.inputs) + len(steps) > queue_limits.LIST_VALUES:
        return None
    return b"".join(map(bytes, steps)), [values[value] for value in program.outputs]


def _translate_operands(
    program: Program, sources: Sequence[int], results: Sequence[int]
) -> tuple[bytes, list[Field]]:
    """``sources`` are the Program's inputs, or its sum. ``results`` go to all its outputs."""
    strided = program.inputs_of_kind("array", "iota")
    arrays, scalars = program.inputs_of_kind("array"), program.inputs_of_kind("scalar")
    data, fields = b"", []
    for value in sources:
        size = program.dtype_of(value).itemsize
        places = [each.index(value) if value in each else -1 for each in (strided, arrays, scalars)]
        fields.append(Field(_HEADER.size + len(data), places[0], places[1], places[2], size))
        kind = size if value in arrays else _NUMBER if value < len(program.inputs) else _TOTAL
        data += _OPERAND.pack(kind, 0)
    for place, (value, result) in enumerate(zip(program.outputs, results)):
        offset = _HEADER.size + len(data)
        fields.append(Field(offset, len(strided) + place, len(arrays) + place, -1, 0))
        data += _OPERAND.pack(program.dtype_of(value).itemsize, result)
    return data, fields
