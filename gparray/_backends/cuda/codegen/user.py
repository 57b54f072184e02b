"""Wraps the pieces of a user's kernel as C++ functions that any generated kernel can call.

The user's text goes into a namespace of its own, and its macros end with it, so kernels that use
the same names can be fused. ``#line`` makes the compiler's messages count the user's lines.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import dtype_name, lines
from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._ops.user import UserCode

# The types that CuPy gives to a user's parameters.
C_TYPES = {
    dtypes.to_dtype(name): c_type
    for name, c_type in {
        "bool": "bool",
        "int8": "signed char",
        "int16": "short",
        "int32": "int",
        "int64": "long long",
        "uint8": "unsigned char",
        "uint16": "unsigned short",
        "uint32": "unsigned int",
        "uint64": "unsigned long long",
        "float16": "float16",
        "bfloat16": "bfloat16",
        "float32": "float",
        "float64": "double",
        "complex64": "thrust::complex<float>",
        "complex128": "thrust::complex<double>",
    }.items()
}
INDEX_TYPE, INDEXER_TYPE = "ptrdiff_t", "gp::UserIndexer"
_MACRO = re.compile(r"^\s*#\s*(?:define|undef)\s+(\w+)", re.MULTILINE)
_DEFAULT_MACRO = re.compile(r"^\s*#\s*ifndef\s+(\w+)\s+#\s*define\s+\1\b", re.MULTILINE)
# A helper may overload one of these. In a namespace it would hide the others of that name.
_MATHS = re.compile(
    r"\b(abs|min|max|is(?:nan|inf|finite)|signbit|(?:a?(?:sin|cos|tan)h?|atan2|(?:sin|cos)pi|sincos"
    r"|exp(?:2|10|m1)?|log(?:2|10|1p|b)?|pow|r?sqrt|r?cbrt|r?hypot|erfc?(?:inv)?|erfcx|[lt]gamma"
    r"|normcdf(?:inv)?|fabs|fmin|fmax|fma|fmod|fdim|remainder|floor|ceil|trunc|l*round|l*rint"
    r"|nearbyint|copysign|nextafter|ldexp|frexp|modf)f?)\s*\("
)


class Variable(NamedTuple):
    """A name that the user's text reads or writes."""

    name: str
    dtype: DType
    c_type: str = ""  # If it is not the dtype's own.

    @property
    def declared(self) -> str:
        return self.c_type or C_TYPES[self.dtype]


class Function(NamedTuple):
    """A piece of the user's text, under the name of the argument that held it."""

    name: str
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    text: str
    is_expression: bool = False  # If so, its value is the one output.


def numbered(kernel: str, piece: str, text: str) -> str:
    """The text, with directives that make the compiler report its lines as the user wrote them."""
    return f'\n#line 1 "{kernel}.{piece}"\n{text}\n\n#line 1 "generated"\n'


def generate_user_code(
    name: str, preamble: str, typedefs: Mapping[str, DType], functions: Sequence[Function]
) -> UserCode:
    """For each function, declares one of that name which returns ``out0``, ``out1`` and so on.

    It takes the inputs, and then optionally the outputs' values so far. If there are an
    ``identity`` and a ``reduce_expr``, this also declares a ``Reducer``, as in ``reducers.cuh``.
    """
    texts = "\n".join([preamble, *(each.text for each in functions)])
    before, after = _confine_macros(texts)
    declarations = [f"typedef {C_TYPES[dtype]} {alias};" for alias, dtype in typedefs.items()]
    declarations += [f"using ::{each};" for each in sorted(set(_MATHS.findall(preamble)))]
    body = f"""
{before}
namespace code {{
{lines(declarations, 0)}{numbered(name, "preamble", preamble)}
{"".join(_definition(name, each) for each in functions)}}}
{after}
{"".join(map(_wrapper, functions))}"""
    if any(each.name == "reduce_expr" for each in functions):
        body += _REDUCER
    used = {each.dtype for function in functions for each in function.inputs + function.outputs}
    includes = sorted(f"#include <cupy/{each.name}.cuh>\n" for each in used & dtypes.NARROW)
    namespace = f"user_{name}_{hashlib.sha256(body.encode()).hexdigest()[:20]}"
    source = f"\n{''.join(includes)}namespace {namespace} {{{body}}}\n"
    return UserCode(namespace, source, "".join(_entry(namespace, each) for each in functions))


def _confine_macros(text: str) -> tuple[str, str]:
    """The directives to put before and after the text, so that its macros end with it.

    NVRTC cannot restore a macro, so text that changes an existing one is refused, and runs alone.
    """
    changed = set(_MACRO.findall(_DEFAULT_MACRO.sub("", text)))
    before, after = "", ""
    for name in sorted(set(_MACRO.findall(text))):
        if name in changed:
            before += f"#ifdef {name}\n#error {name} is already a macro\n#endif\n"
            after += f"#undef {name}\n"
        else:  # The text defines it only if it is missing.
            before += f"#ifndef {name}\n#define GP_LACKED_{name}\n#endif\n"
            after += f"#ifdef GP_LACKED_{name}\n#undef GP_LACKED_{name}\n#undef {name}\n#endif\n"
    return before, after


def probe_source(code: UserCode) -> str:
    """A whole module that compiles only if the user's code does."""
    return paste_headers(["user"]) + code.source + code.probe


_REDUCER = """
template <class T, class Index> struct alignas(T) alignas(4) Reducer {
  T total = identity().out0;
  GP_INLINE void add(T x, Index) { total = reduce_expr(total, x).out0; }
  GP_INLINE void settle() {}
  GP_INLINE void merge(const Reducer& other) { add(other.total, 0); }
  GP_INLINE T result() const { return total; }
};
"""


def _definition(kernel: str, function: Function) -> str:
    parameters = [f"const {each.declared} {each.name}" for each in function.inputs]
    parameters += [f"{each.declared}& {each.name}" for each in function.outputs]
    text = numbered(kernel, function.name, function.text)
    if function.is_expression:
        (result,) = function.outputs
        text = f"{result.name} = static_cast<{result.declared}>({text})"
    # CuPy puts the text in a loop, which `continue` and `break` may leave.
    body = f"do {{{text};}} while (0);"
    return f"GP_INLINE void _{function.name}({', '.join(parameters)}) {{ {body} }}\n"


def _wrapper(function: Function) -> str:
    """Converts between our types and the user's."""
    inputs, outputs = list(enumerate(function.inputs)), list(enumerate(function.outputs))
    fields = [f"{dtype_name(each.dtype)} out{k}" for k, each in outputs]
    parameters = [f"{dtype_name(each.dtype)} in{k}" for k, each in inputs]
    parameters += [f"{field} = {{}}" for field in fields]
    starts = [f"auto y{k} = gp::bit_cast<{each.declared}>(out{k});" for k, each in outputs]
    arguments = [f"gp::bit_cast<{each.declared}>(in{k})" for k, each in inputs]
    arguments += [f"y{k}" for k, _ in outputs]
    results = [f"gp::bit_cast<{dtype_name(each.dtype)}>(y{k})" for k, each in outputs]
    return f"""
struct {function.name}_results {{ {"; ".join(fields)}; }};
GP_INLINE {function.name}_results {function.name}({", ".join(parameters)}) {{
  {lines(starts, 1)}
  code::_{function.name}({", ".join(arguments)});
  return {{{", ".join(results)}}};
}}
"""


def _entry(namespace: str, function: Function) -> str:
    called = f"{namespace}::{function.name}"
    inputs = list(enumerate(function.inputs))
    parameters = [f"{called}_results* out"]
    parameters += [f"const {dtype_name(each.dtype)}* in{k}" for k, each in inputs]
    return f"""
extern "C" __global__ void gparray_probe_{function.name}({", ".join(parameters)}) {{
  *out = {called}({", ".join(f"*in{k}" for k, _ in inputs)});
}}
"""
