"""Generates CUDA C++ for a kernel variant.

Only names from our own records and small integers from the planner reach the source. The text
is also valid host C++, which is how the tests run it without a GPU.
"""

from typing import NamedTuple

from gparray._backends.cuda import limits
from gparray._backends.cuda.headers import paste_headers
from gparray._backends.cuda.launch import Variant
from gparray._backends.lowering import widen_narrow_floats
from gparray._core import dtypes
from gparray._core.program import Program
from gparray._ops.elementwise import BY_NAME

COMPILE_OPTIONS = ("--fmad=false",)

# The loop body of the ElementwiseKernel, whose one parameter holds the bytes of Arguments.
ELEMENTWISE_CALL = "program::run(reinterpret_cast<const program::Arguments&>(arguments), i)"


class Source(NamedTuple):
    """``body`` declares ``Arguments``, and either ``run`` or ``Tiles``, ``fill`` and ``finish``."""

    name: str
    headers: frozenset[str]
    body: str


def generate(variant: Variant) -> Source:
    program = widen_narrow_floats(variant.program)
    headers = headers_of(program) | {"tile" if variant.tile_side else "access"}
    walk = _tiled_walk(variant) if variant.tile_side else _elementwise_walk(variant)
    body = _arguments(variant) + compute_function(program, "compute") + walk
    return Source(kernel_name(variant.program), headers, body)


def kernel_name(program: Program) -> str:
    return "_".join(["gparray", *(step.operation for step in program.steps[:4])])


def headers_of(program: Program) -> frozenset[str]:
    headers = set()
    for step in program.steps:
        record = BY_NAME[step.operation]
        is_complex = program.dtype_of(step.arguments[0]) in dtypes.COMPLEX
        headers.add(
            record.complex_header if is_complex and record.complex_header else record.header
        )
    return frozenset(headers)


def align_arguments(size: int) -> str:
    """CuPy declares our parameter as unaligned bytes, which every thread would load one by one.

    Should CuPy rename the class, this declares an unused one, and kernels are slower but right.
    """
    return f"""
namespace cupy {{
template <size_t> class UnstructuredVoid;
template <> class alignas(8) UnstructuredVoid<{size}> {{ gp::uint64 words[{size // 8}]; }};
}}
"""


def tiled_entry(name: str) -> str:
    """The RawKernel around a tiled body."""
    return f"""
extern "C" __global__ void __launch_bounds__({limits.BLOCK_THREADS})
{name}(const program::Arguments arguments) {{
  __shared__ program::Tiles tiles;
  program::fill(arguments, tiles, blockIdx.x, threadIdx.x);
  __syncthreads();
  program::finish(arguments, tiles, blockIdx.x, threadIdx.x);
}}
"""


def type_name(program: Program, value: int) -> str:
    dtype = program.dtype_of(value)
    return "bool" if dtype == dtypes.BOOL else f"gp::{dtype.name}"


def lines(statements: list[str], depth: int) -> str:
    return ("\n" + "  " * depth).join(statements)


def _input_type(program: Program, value: int) -> str:
    return type_name(program, value) + ("*" if program.inputs[value].kind == "table" else "")


def address_fields(program: Program) -> list[str]:
    fields = [
        f"{'const ' if program.inputs[v].kind == 'array' else ''}{type_name(program, v)}* in{v};"
        for v in program.inputs_of_kind("array", "table")
    ]
    return fields + [f"{type_name(program, v)}* out{k};" for k, v in enumerate(program.outputs)]


def scalar_fields(program: Program) -> list[str]:
    return [f"alignas(8) {type_name(program, v)} in{v};" for v in program.inputs_of_kind("scalar")]


def element_arguments(program: Program, pack: str) -> list[str]:
    """The inputs for element ``k`` of the packs, whose names fit the pattern ``pack``."""
    patterns = {"scalar": "a.in{}", "table": "gp::global(a.in{})"}
    return [
        patterns.get(each.kind, pack + ".at[k]").format(v) for v, each in enumerate(program.inputs)
    ]


def _arguments(variant: Variant) -> str:
    """The struct that ``Arguments.pack`` fills."""
    program = variant.program
    fields = address_fields(program)
    fields += [f"gp::int64 in{v};" for v in program.inputs_of_kind("position")]
    fields += [
        f"gp::Grid<Index, {variant.rank}> grid;",
        f"Index strides[{len(variant.access)}][{variant.rank}];",
    ]
    if variant.tile_side:
        fields.append("Index plane[2];")
    fields += scalar_fields(program)
    return f"""
using Index = gp::int{8 * variant.index_bytes};
using gp::Access;

struct Arguments {{
  {lines(fields, 1)}
}};
"""


def compute_function(program: Program, name: str) -> str:
    """The Program for one element, which every kind of kernel shares."""
    parameters = [f"{_input_type(program, v)} v{v}" for v in range(len(program.inputs))]
    parameters += [f"{type_name(program, v)}& out{k}" for k, v in enumerate(program.outputs)]
    statements = []
    for value, step in enumerate(program.steps, len(program.inputs)):
        result_type = type_name(program, value)
        function = step.operation + (f"<{result_type}>" if step.operation == "astype" else "")
        arguments = ", ".join(f"v{argument}" for argument in step.arguments)
        statements.append(f"const {result_type} v{value} = gp::{function}({arguments});")
    statements += [f"out{k} = v{value};" for k, value in enumerate(program.outputs)]
    return f"""
GP_INLINE void {name}({", ".join(parameters)}) {{
  {lines(statements, 1)}
}}
"""


def _input_packs(program: Program) -> list[str]:
    values = program.inputs_of_kind("array", "position")
    return [f"gp::Pack<{type_name(program, v)}, width> in{v}[packs] = {{}};" for v in values]


def _output_packs(program: Program) -> list[str]:
    outputs = enumerate(program.outputs)
    return [f"gp::Pack<{type_name(program, v)}, width> out{k}[packs];" for k, v in outputs]


def _compute_pack(program: Program) -> list[str]:
    """Computes pack ``p`` of the outputs."""
    arguments = element_arguments(program, "in{}[p]")
    arguments += [f"out{k}[p].at[k]" for k in range(len(program.outputs))]
    return [
        "#pragma unroll",
        f"for (int k = 0; k < width; ++k) compute({', '.join(arguments)});",
    ]


def _for_each_pack(statements: list[str]) -> list[str]:
    loop = "for (int p = 0; p < packs; ++p) {"
    return ["#pragma unroll", loop, *("  " + statement for statement in statements), "}"]


def _elementwise_walk(variant: Variant) -> str:
    program = variant.program
    inputs = program.inputs_of_kind("array", "position")
    modes = [f"Whole ? Access::{access} : Access::scattered" for access in variant.access]
    loads = [
        f"in{v}[p] = gp::load<{modes[n]}, width>(a.in{v}, a.grid, a.strides[{n}], first + p * gap);"
        for n, v in enumerate(inputs)
    ]
    stores = [
        f"gp::store<{modes[n]}>(a.out{k}, a.grid, a.strides[{n}], first + p * gap, out{k}[p]);"
        for k, n in enumerate(range(len(inputs), len(modes)))
    ]
    # For all that the compiler knows a table is an output, so a store would hold up its reads.
    if program.inputs_of_kind("table"):
        phases = [loads, _compute_pack(program), stores]
    else:
        phases = [loads, _compute_pack(program) + stores]
    return f"""
constexpr int whole_width = {variant.width}, whole_packs = {variant.packs};
// A thread's packs lie a warp apart, so that each access of the warp is contiguous.
constexpr int warp = {limits.WARP_THREADS}, gap = warp * whole_width;

// All of a thread's packs, or one element of the array's tail.
template <bool Whole> GP_INLINE void visit(const Arguments& a, Index first) {{
  constexpr int width = Whole ? whole_width : 1, packs = Whole ? whole_packs : 1;
  {lines(_input_packs(program) + _output_packs(program), 1)}
  {lines([line for phase in phases for line in _for_each_pack(phase)], 1)}
}}

GP_INLINE void run(const Arguments& a, gp::Bits<Index> thread) {{
  const Index first = (thread / warp * warp * whole_packs + thread % warp) * whole_width;
  if (first + (whole_packs - 1) * gap + whole_width <= a.grid.count) return visit<true>(a, first);
  #pragma unroll 1
  for (unsigned k = 0; k < whole_packs * whole_width; ++k) {{
    const Index position = first + k / whole_width * gap + k % whole_width;
    if (position >= a.grid.count) return;
    visit<false>(a, position);
  }}
}}
"""


def _tiled_walk(variant: Variant) -> str:
    program, side = variant.program, variant.tile_side
    inputs = program.inputs_of_kind("array")
    tiles, fills, loads, stores = [], [], [], []
    for n, access in enumerate(variant.access):
        name = f"in{inputs[n]}" if n < len(inputs) else f"out{n - len(inputs)}"
        address = f"walk.address(a.{name}, a.strides[{n}], column, row)"
        if n >= len(inputs):
            stores.append(f"gp::store_to_row<Access::{access}>({address}, {name}[p]);")
        elif variant.transposed[n]:
            tiles.append(f"gp::Tile<{type_name(program, inputs[n])}, {side}> {name};")
            fills.append(
                f"walk.fill<Access::{access}>(tiles.{name}, a.{name}, a.strides[{n}], thread);"
            )
            loads.append(f"{name}[p] = walk.read(tiles.{name}, column, row);")
        else:
            load = f"gp::load_from_row<Access::{access}, width>"
            loads.append(f"{name}[p] = {load}({address}, a.strides[{n}][0]);")
    each_pack = """#pragma unroll
    for (int p = 0; p < packs; ++p) {
      const int row = walk.across(thread, first + p);
      if (!walk.holds(column, row)) continue;"""
    return f"""
constexpr int width = {variant.width};
using Walk = gp::TileWalk<Index, {variant.rank}, {side}, width, {limits.BLOCK_THREADS}>;

struct Tiles {{
  {lines(tiles, 1)}
}};

GP_INLINE void fill(const Arguments& a, Tiles& tiles, unsigned block, unsigned thread) {{
  const Walk walk(a.grid, a.plane, block);
  {lines(fills, 1)}
}}

GP_INLINE void finish(const Arguments& a, const Tiles& tiles, unsigned block, unsigned thread) {{
  const Walk walk(a.grid, a.plane, block);
  const int column = walk.along(thread);
  constexpr int packs = Walk::packs_computed_together;
  #pragma unroll 1
  for (int first = 0; first < Walk::packs; first += packs) {{
    {lines(_input_packs(program) + _output_packs(program), 2)}
    {each_pack}
      {lines(loads, 3)}
    }}
    {each_pack}
      {lines(_compute_pack(program) + stores, 3)}
    }}
  }}
}}
"""


def standalone(source: Source) -> str:
    """The body after its headers, in the namespace that the entry points name."""
    return f"{paste_headers(source.headers)}\nnamespace program {{{source.body}}}\n"
