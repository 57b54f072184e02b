"""Generates the program that ``kernels/sweep.cuh`` reduces or scans."""

from gparray._backends.cuda.source import (
    Source,
    address_fields,
    compute_function,
    headers_of,
    input_element,
    kernel_name,
    lines,
    scalar_fields,
    type_name,
)
from gparray._backends.cuda.sweep_launch import SweepVariant, stage_functions
from gparray._backends.lowering import Part, Pass, split_at_reductions, widen_narrow_floats
from gparray._core.program import Program


def generate_sweep(variant: SweepVariant) -> Source:
    """The body declares ``Arguments``, and a ``Program`` for gp::SweepWalk."""
    program = variant.program
    passes, after = split_at_reductions(program)
    parts = {"after": after}
    for number, each in enumerate(passes):
        parts |= {f"before{number}": each.before, f"body{number}": each.body}
    widened = {name: widen_narrow_floats(part.program) for name, part in parts.items()}
    known = {one.value for each in passes for one in each.reductions}
    known.update(*(each.before.targets for each in passes))
    outputs = range(program.full_outputs, len(program.outputs))
    loads = [
        f"in{v} = gp::load_part<Access::stepped, 1>(a.in{v}, a.sweep.offset(a.strides[{n}], "
        "kept, 0), Index(0), 1);"
        for n, v in _strided(program, after)
    ]
    to_after = _call(
        "after", program, after, "in{}", [f"outputs.out{k}.at[place]" for k in outputs]
    )
    names = ", ".join(f"Pass{number}" for number in range(len(passes)))
    body = f"""
{"".join(compute_function(each, name) for name, each in widened.items())}
using gp::Access;
using Index = gp::int{8 * variant.index_bytes};
using Sweep = gp::Sweep<Index, {variant.kept_rank}, {variant.swept_rank}>;
constexpr int width = {variant.width};

struct Arguments {{
  {lines(address_fields(program), 1)}
  void* part_states;
  {lines([f"gp::int64 in{v};" for v in program.inputs_of_kind("position")], 1)}
  Sweep sweep;
  Sweep::Strides strides[{len(variant.access)}];
  {lines(scalar_fields(program), 1)}
}};
struct Known {{
  {lines([f"{type_name(program, v)} v{v};" for v in sorted(known)], 1)}
}};
{"".join(_pass(variant, number, each) for number, each in enumerate(passes))}
struct Program {{
  using Index = program::Index;
  using Arguments = program::Arguments;
  using Known = program::Known;
  using First = Pass0;
  using Passes = gp::Passes<{names}>;
  static constexpr int threads = {variant.threads}, width = program::width, packs = {variant.packs};
  static constexpr bool is_across = {int(variant.is_across)}, is_split = {int(variant.is_split)};
{_outputs(variant, outputs)}
  static GP_INLINE void give(const Arguments& a, const Known& known, Index kept, Outputs& outputs,
                             int place) {{
    [[maybe_unused]] constexpr int k = 0;
    {lines(["const auto " + load for load in loads], 2)}
    {to_after}
  }}
}};
"""
    headers = frozenset({"sweep"}).union(*map(headers_of, widened.values()))
    return Source(kernel_name(program), headers, body)


def _strided(program: Program, part: Part) -> list[tuple[int, int]]:
    """The part's arrays and positions: each one's place among the strides, and its value."""
    inputs = program.inputs_of_kind("array", "position")
    return [(n, value) for n, value in enumerate(inputs) if value in part.sources]


def _call(name: str, program: Program, part: Part, pack: str, results: list[str]) -> str:
    arguments = [
        input_element(program, v, pack) if v < len(program.inputs) else f"known.v{v}"
        for v in part.sources
    ]
    return f"{name}({', '.join(arguments + results)});"


def _place(variant: SweepVariant, operand: int) -> str:
    strides = f"a.strides[{operand}]"
    step = f"{strides}.{'kept' if variant.is_across else 'swept'}[0]"
    return f"a.sweep.offset({strides}, kept, swept), {step}, count"


def _outputs(variant: SweepVariant, numbers: range) -> str:
    """Declares ``Outputs``, with a pack for each of these, and ``store``."""
    program = variant.program
    first = len(variant.access) - len(program.outputs)
    packs = [f"gp::Pack<{type_name(program, program.outputs[k])}, width> out{k};" for k in numbers]
    stores = [
        f"gp::store_part<Access::{variant.access[first + k]}>(a.out{k}, "
        f"{_place(variant, first + k)}, outputs.out{k});"
        for k in numbers
    ]
    return f"""
  struct Outputs {{
    {lines(packs, 2)}
  }};
  static GP_INLINE void store(const Arguments& a, Index kept, Index swept, int count,
                              const Outputs& outputs) {{
    {lines(stores, 2)}
  }}"""


def _pass(variant: SweepVariant, number: int, walk: Pass) -> str:
    program, (before, body, reductions) = variant.program, walk
    inputs, numbers = _strided(program, body), range(len(reductions))
    taken = [type_name(program, value) for value in body.targets]
    outputs = range(len(body.targets) - len(reductions))
    loads = [
        f"gp::load_part<Access::{variant.access[n]}, width>(a.in{v}, {_place(variant, n)}),"
        for n, v in inputs
    ]
    reducers = [f"gp::{reductions[n].record.reducer}<{taken[n]}, Index> r{n};" for n in numbers]
    results = [f"x{n}" for n in numbers] + [f"outputs.out{k}.at[k]" for k in outputs]
    return f"""
struct Pass{number} {{
  static constexpr bool reduces = {int(bool(reductions))};
  struct Inputs {{
    {lines([f"gp::Pack<{type_name(program, v)}, width> in{v};" for _, v in inputs], 2)}
  }};
  struct State {{
    {lines(reducers, 2)}
    GP_INLINE void settle() {{ {" ".join(f"r{n}.settle();" for n in numbers)} }}
    GP_INLINE void merge(const State& s) {{ {" ".join(f"r{n}.merge(s.r{n});" for n in numbers)} }}
  }};
  static_assert(sizeof(State) <= {variant.state_bytes}, "the states would not fit");
{_outputs(variant, outputs)}
  static GP_INLINE void prepare(const Arguments& a, Known& known) {{
    {_call(f"before{number}", program, before, "", [f"known.v{v}" for v in before.targets])}
  }}
  static GP_INLINE Inputs load(const Arguments& a, Index kept, Index swept, int count) {{
    return {{
      {lines(loads, 3)}
    }};
  }}
  static GP_INLINE void take(const Arguments& a, const Known& known, const Inputs& inputs, int k,
                             Index position, State& state, Outputs& outputs) {{
    {lines([f"{taken[n]} x{n};" for n in numbers], 2)}
    {_call(f"body{number}", program, body, "inputs.in{}", results)}
    {lines([f"state.r{n}.add(x{n}, position);" for n in numbers], 2)}
  }}
  static GP_INLINE void keep(const State& state, Known& known) {{
    {lines([f"known.v{reductions[n].value} = state.r{n}.result();" for n in numbers], 2)}
  }}
}};
"""


def sweep_entries(variant: SweepVariant, name: str) -> str:
    """A kernel ``<name>_<function>`` for each stage."""
    walk = "gp::SweepWalk<program::Program>"
    calls = {
        function: f"{walk}::{function}(a)"
        if function == "merge_parts"
        else f"{walk}(a).{function}()"
        for function in stage_functions(variant)
    }
    return "".join(
        f"""
extern "C" __global__ void __launch_bounds__({variant.threads})
{name}_{function}(const program::Arguments a) {{ {call}; }}
"""
        for function, call in calls.items()
    )
