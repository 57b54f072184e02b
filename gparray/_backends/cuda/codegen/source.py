"""The CUDA C++ that all generated kernels share: a Program's steps, and its operands' names.

Only names from our own records, small integers from the launch code, and what users hand over as a
kernel's source reach the text. It is also valid host C++, which is how the tests run it without a
GPU.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._core import dtypes
from gparray._core.program import Program, Step
from gparray._ops.elementwise import BY_NAME
from gparray._ops.user import UserStep, labels

COMPILE_OPTIONS = ("--fmad=false",)
# The arguments that these operations only copy. As in NumPy, a bool then keeps its byte, so
# that a masked write to a view of other data leaves the rest of that data as it was.
_MOVED_ARGUMENTS = {"copy": (0,), "where": (1, 2), "scatter": (2,), "shift_constant": (1,)}


class KernelSource(NamedTuple):
    """Generated C++, with the names of the headers that it needs."""

    name: str
    headers: frozenset[str]
    body: str
    user_code: str = ""  # Goes between the headers and the body.


def kernel_name(program: Program) -> str:
    return "_".join(["gparray", *labels(program.operations()[:4])])


def headers_of(program: Program) -> frozenset[str]:
    headers = set()
    for step in program.steps:
        record = BY_NAME[step.operation]
        is_complex = program.dtype_of(step.arguments[0]) in dtypes.COMPLEX
        headers.add(
            record.complex_header if is_complex and record.complex_header else record.header
        )
    return frozenset(headers)


def user_code_of(program: Program) -> str:
    """The source of each user's kernel among the steps, once."""
    steps = [each for each in program.operations() if isinstance(each, UserStep)]
    return "".join(dict.fromkeys(each.code.source for each in steps))


def dtype_name(dtype: dtypes.DType) -> str:
    return "bool" if dtype == dtypes.BOOL else f"gp::{dtype.name}"


def type_name(program: Program, value: int) -> str:
    """The type that holds the value, in memory and between steps."""
    dtype = program.dtype_of(value)
    return "gp::BoolByte" if dtype == dtypes.BOOL else dtype_name(dtype)


def lines(statements: list[str], depth: int) -> str:
    return ("\n" + "  " * depth).join(statements)


def _input_type(program: Program, value: int) -> str:
    return type_name(program, value) + ("*" if value in program.inputs_of_kind("table") else "")


def address_fields(program: Program) -> list[str]:
    fields = [
        f"{'const ' if program.inputs[v].kind == 'array' else ''}{type_name(program, v)}* in{v};"
        for v in program.inputs_of_kind("array", "table")
    ]
    return fields + [f"{type_name(program, v)}* out{k};" for k, v in enumerate(program.outputs)]


def scalar_fields(program: Program) -> list[str]:
    return [f"alignas(8) {type_name(program, v)} in{v};" for v in program.inputs_of_kind("scalar")]


def input_element(program: Program, value: int, pack: str) -> str:
    """Gives the C++ for element ``k`` of an input. ``pack`` is the format of its pack's name."""
    patterns = {"scalar": "a.in{}", "table": "gp::global(a.in{})"}
    return patterns.get(program.inputs[value].kind, pack + ".at[k]").format(value)


def _argument(program: Program, step: Step, place: int) -> str:
    value = step.arguments[place]
    is_table = value < len(program.inputs) and program.inputs[value].kind == "table"
    is_read = not is_table and place not in _MOVED_ARGUMENTS.get(step.operation, ())
    return f"v{value} != 0" if is_read and program.dtype_of(value) == dtypes.BOOL else f"v{value}"


def compute_function(program: Program, name: str, given: Sequence[int] | None = None) -> str:
    """Generates the function that computes a Program for one element, in any kind of kernel.

    It takes the values that are ``given``, which are the inputs by default.
    """
    given = range(len(program.inputs)) if given is None else given
    parameters = [f"{_input_type(program, v)} v{v}" for v in given]
    parameters += [f"{type_name(program, v)}& out{k}" for k, v in enumerate(program.outputs)]
    statements = []
    user_calls: dict[str, int] = {}
    for value, step in enumerate(program.steps, len(program.inputs)):
        if value in given:
            continue
        template = f"<{dtype_name(step.dtype)}>" if step.operation == "astype" else ""
        arguments = ", ".join(_argument(program, step, k) for k in range(len(step.arguments)))
        result = f"gp::{step.operation}{template}({arguments})"
        if isinstance(user := step.operation, UserStep):  # One call gives all its outputs.
            call = f"{user.code.namespace}::{user.function}({arguments})"
            if user_calls.setdefault(call, value) == value:
                statements.append(f"const auto u{value} = {call};")
            result = f"u{user_calls[call]}.out{user.output}"
        statements.append(f"const {type_name(program, value)} v{value} = {result};")
    statements += [f"out{k} = v{value};" for k, value in enumerate(program.outputs)]
    return f"""
GP_INLINE void {name}({", ".join(parameters)}) {{
  {lines(statements, 1)}
}}
"""


def standalone(source: KernelSource) -> str:
    """Joins the headers and the body, which goes in the namespace ``program``."""
    return (
        f"{paste_headers(source.headers)}{source.user_code}\nnamespace program {{{source.body}}}\n"
    )
