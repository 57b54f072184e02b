"""Generates the kernels of elementwise Programs.

A thread works on *packs*: short runs of elements that one instruction loads or stores. A *tiled*
kernel passes transposed inputs through shared memory, so that all global accesses are contiguous.
"""

from collections.abc import Sequence

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.source import (
    KernelSource,
    address_fields,
    compute_function,
    headers_of,
    input_element,
    kernel_name,
    lines,
    scalar_fields,
    type_name,
    user_code_of,
)
from gparray._backends.cuda.codegen.variants import Variant
from gparray._backends.lowering import move_parameters, widen_narrow_floats
from gparray._core.program import Program
from gparray._ops.moves import MOVES

# The loop body of the ElementwiseKernel, whose one parameter holds the bytes of Arguments.
ELEMENTWISE_CALL = "program::run(reinterpret_cast<const program::Arguments&>(arguments), i)"
# For a thread that has only some of its elements.
_TAIL = """\
  #pragma unroll 1
  for (unsigned k = 0; k < whole_packs * whole_width; ++k) {
    const Index position = first + k / whole_width * gap + k % whole_width;
    if (position >= a.grid.count) return;
    visit<false>(a, position);
  }
"""


def generate(variant: Variant) -> KernelSource:
    """Generates a kernel's body.

    It declares ``Arguments`` and ``run``, or if tiled ``Arguments``, ``Tiles``, ``fill`` and
    ``finish``.
    """
    program = widen_narrow_floats(variant.program)
    headers = headers_of(program) | {"tile" if variant.tile_side else "access"}
    walk = _tiled_walk(variant) if variant.tile_side else _elementwise_walk(variant)
    given = None if variant.tile_side else _loaded_values(program)
    body = _arguments(variant) + compute_function(program, "compute", given) + walk
    return KernelSource(kernel_name(variant.program), headers, body, user_code_of(program))


def align_arguments(size: int) -> str:
    """Declares an aligned version of the class in which CuPy passes our argument struct.

    CuPy declares it as unaligned bytes, which every thread would load one by one.
    Should CuPy rename the class, this declares an unused one, and kernels are slower but right.
    """
    return f"""
namespace cupy {{
template <size_t> class UnstructuredVoid;
template <> class alignas(8) UnstructuredVoid<{size}> {{ gp::uint64 words[{size // 8}]; }};
}}
"""


def tiled_entry(name: str) -> str:
    """Generates the RawKernel's entry point for a tiled body."""
    return f"""
extern "C" __global__ void __launch_bounds__({limits.BLOCK_THREADS})
{name}(const program::Arguments arguments) {{
  __shared__ program::Tiles tiles;
  program::fill(arguments, tiles, blockIdx.x, threadIdx.x);
  __syncthreads();
  program::finish(arguments, tiles, blockIdx.x, threadIdx.x);
}}
"""


def _arguments(variant: Variant) -> str:
    """Declares the kernel's argument struct, which the launch code must pack in the same order."""
    program = variant.program
    fields = address_fields(program)
    fields += [f"gp::int64 in{v};" for v in program.inputs_of_kind("iota")]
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


def _loaded_values(program: Program) -> list[int]:
    """What ``compute`` takes if moves are loaded in packs: their results, for their parameters."""
    steps, parameters = enumerate(program.steps, len(program.inputs)), move_parameters(program)
    inputs = [value for value in range(len(program.inputs)) if value not in parameters]
    return inputs + [value for value, step in steps if step.operation in MOVES]


def _input_packs(program: Program, values: Sequence[int]) -> list[str]:
    others = program.inputs_of_kind("scalar", "table")
    packed = [value for value in values if value not in others]
    return [f"gp::Pack<{type_name(program, v)}, width> in{v}[packs] = {{}};" for v in packed]


def _output_packs(program: Program) -> list[str]:
    outputs = enumerate(program.outputs)
    return [f"gp::Pack<{type_name(program, v)}, width> out{k}[packs];" for k, v in outputs]


def _compute_pack(program: Program, given: Sequence[int]) -> list[str]:
    """Computes pack ``p`` of the outputs."""
    arguments = [
        input_element(program, v, "in{}[p]") if v < len(program.inputs) else f"in{v}[p].at[k]"
        for v in given
    ]
    arguments += [f"out{k}[p].at[k]" for k in range(len(program.outputs))]
    return [
        "#pragma unroll",
        f"for (int k = 0; k < width; ++k) compute({', '.join(arguments)});",
    ]


def _for_each_pack(statements: list[str]) -> list[str]:
    loop = "for (int p = 0; p < packs; ++p) {"
    return ["#pragma unroll", loop, *("  " + statement for statement in statements), "}"]


def _load_move(variant: Variant, value: int, modes: list[str]) -> str:
    """Loads pack ``p`` of a move's result."""
    program = variant.program
    step = program.steps[value - len(program.inputs)]
    strided = program.inputs_of_kind("array", "iota")
    iotas = {v: strided.index(v) for v in step.arguments if v in strided}
    arguments = [
        f"gp::span<{modes[iotas[v]]}>(a.in{v}, a.grid, a.strides[{iotas[v]}], at, skipped, length)"
        if v in iotas
        else input_element(program, v, "")
        for v in step.arguments
    ]
    may_span = any(variant.access[n] == "scattered" for n in iotas.values())
    return (
        f"in{value}[p] = gp::load_moved<width, {int(may_span)}>(a.grid, first + p * gap, "
        "[&](Index at, int skipped, int length) "
        f"{{ return gp::find_{step.operation}({', '.join(arguments)}); }});"
    )


def _elementwise_walk(variant: Variant) -> str:
    program = variant.program
    inputs, given = program.inputs_of_kind("array", "iota"), _loaded_values(program)
    modes = [f"Whole ? Access::{access} : Access::scattered" for access in variant.access]
    loads = [
        f"in{v}[p] = gp::load<{modes[n]}, width>(a.in{v}, a.grid, a.strides[{n}], first + p * gap);"
        for n, v in enumerate(inputs)
        if v in given
    ]
    loads += [_load_move(variant, v, modes) for v in given if v >= len(program.inputs)]
    stores = [
        f"gp::store<{modes[n]}>(a.out{k}, a.grid, a.strides[{n}], first + p * gap, out{k}[p]);"
        for k, n in enumerate(range(len(inputs), len(modes)))
    ]
    # A table might alias an output, so the compiler cannot move its reads ahead of a store.
    if program.inputs_of_kind("table"):
        phases = [loads, _compute_pack(program, given), stores]
    else:
        phases = [loads, _compute_pack(program, given) + stores]
    return f"""
constexpr int whole_width = {variant.width}, whole_packs = {variant.packs};
// A thread's packs lie a warp apart, so that each access of the warp is contiguous.
constexpr int warp = {limits.WARP_THREADS}, gap = warp * whole_width;

// All of a thread's packs, or one element of the array's tail.
template <bool Whole> GP_INLINE void visit(const Arguments& a, Index first) {{
  constexpr int width = Whole ? whole_width : 1, packs = Whole ? whole_packs : 1;
  {lines(_input_packs(program, given) + _output_packs(program), 1)}
  {lines([line for phase in phases for line in _for_each_pack(phase)], 1)}
}}

GP_INLINE void run(const Arguments& a, gp::Bits<Index> thread) {{
  const Index first = (thread / warp * warp * whole_packs + thread % warp) * whole_width;
  if (first + (whole_packs - 1) * gap + whole_width <= a.grid.count) return visit<true>(a, first);
{_TAIL if variant.width * variant.packs > 1 else ""}}}
"""


def _tiled_walk(variant: Variant) -> str:
    program, side = variant.program, variant.tile_side
    inputs = program.inputs_of_kind("array", "iota")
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
        elif program.inputs[inputs[n]].kind == "iota":
            loads.append(f"{name}[p] = walk.positions(a.{name}, a.strides[{n}], column, row);")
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
    {lines(_input_packs(program, inputs) + _output_packs(program), 2)}
    {each_pack}
      {lines(loads, 3)}
    }}
    {each_pack}
      {lines(_compute_pack(program, range(len(program.inputs))) + stores, 3)}
    }}
  }}
}}
"""
