"""Generates the program that ``kernels/sweep.cuh`` reduces or scans."""

from gparray._backends.cuda import limits
from gparray._backends.cuda.source import (
    Source,
    address_fields,
    compute_function,
    element_arguments,
    headers_of,
    kernel_name,
    lines,
    scalar_fields,
    type_name,
)
from gparray._backends.cuda.sweep_launch import SweepVariant, stage_functions
from gparray._backends.lowering import split_at_reductions, widen_narrow_floats


def generate_sweep(variant: SweepVariant) -> Source:
    """The body declares ``Arguments``, and a ``Program`` for gp::SweepWalk."""
    program = variant.program
    before, reductions, after = split_at_reductions(program)
    before, after = widen_narrow_floats(before), widen_narrow_floats(after)
    inputs = program.inputs_of_kind("array", "position")
    outputs = list(enumerate(program.outputs))
    taken = [type_name(before, value) for value in before.outputs]
    numbers = range(len(reductions))

    def place(operand: int) -> str:
        strides = f"a.strides[{operand}]"
        step = f"{strides}.{'kept' if variant.is_across else 'swept'}[0]"
        return f"a.sweep.offset({strides}, kept, swept), {step}, count"

    loads = [
        f"gp::load_part<Access::{variant.access[n]}, width>(a.in{v}, {place(n)}),"
        for n, v in enumerate(inputs)
    ]
    stores = [
        f"gp::store_part<Access::{variant.access[n]}>(a.out{k}, {place(n)}, outputs.out{k});"
        for k, n in enumerate(range(len(inputs), len(variant.access)))
    ]
    reducers = [f"gp::{reductions[n][0].reducer}<{taken[n]}, Index> r{n};" for n in numbers]
    to_before = element_arguments(program, "inputs.in{}") + [f"x{n}" for n in numbers]
    to_after = [f"state.r{n}.result()" for n in numbers]
    to_after += [f"a.in{v}" for v in program.inputs_of_kind("scalar")]
    to_after += [f"outputs.out{k}.at[k]" for k, _ in outputs]
    body = f"""
{compute_function(before, "before")}{compute_function(after, "after")}
using gp::Access;

struct Program {{
  using Index = gp::int{8 * variant.index_bytes};
  using Sweep = gp::Sweep<Index, {variant.kept_rank}, {variant.swept_rank}>;
  static constexpr int threads = {limits.BLOCK_THREADS};
  static constexpr int width = {variant.width}, packs = {variant.packs};
  static constexpr bool is_across = {int(variant.is_across)}, is_split = {int(variant.is_split)};

  struct Arguments {{
    {lines(address_fields(program), 2)}
    void* part_states;
    {lines([f"gp::int64 in{v};" for v in program.inputs_of_kind("position")], 2)}
    Sweep sweep;
    Sweep::Strides strides[{len(variant.access)}];
    {lines(scalar_fields(program), 2)}
  }};
  struct Inputs {{
    {lines([f"gp::Pack<{type_name(program, v)}, width> in{v};" for v in inputs], 2)}
  }};
  struct Outputs {{
    {lines([f"gp::Pack<{type_name(program, v)}, width> out{k};" for k, v in outputs], 2)}
  }};
  struct State {{
    {lines(reducers, 2)}
    GP_INLINE void settle() {{ {" ".join(f"r{n}.settle();" for n in numbers)} }}
    GP_INLINE void merge(const State& s) {{ {" ".join(f"r{n}.merge(s.r{n});" for n in numbers)} }}
  }};
  static_assert(sizeof(State) <= {variant.state_bytes}, "the parts' states would not fit");

  static GP_INLINE Inputs load(const Arguments& a, Index kept, Index swept, int count) {{
    return {{
      {lines(loads, 3)}
    }};
  }}
  static GP_INLINE void take(const Arguments& a, const Inputs& inputs, int k, State& state,
                             Index position) {{
    {lines([f"{taken[n]} x{n};" for n in numbers], 2)}
    before({", ".join(to_before)});
    {lines([f"state.r{n}.add(x{n}, position);" for n in numbers], 2)}
  }}
  static GP_INLINE void give(const Arguments& a, const State& state, Outputs& outputs, int k) {{
    after({", ".join(to_after)});
  }}
  static GP_INLINE void store(const Arguments& a, Index kept, Index swept, int count,
                              const Outputs& outputs) {{
    {lines(stores, 2)}
  }}
}};
using Arguments = Program::Arguments;
"""
    return Source(kernel_name(program), headers_of(before) | headers_of(after) | {"sweep"}, body)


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
extern "C" __global__ void __launch_bounds__({limits.BLOCK_THREADS})
{name}_{function}(const program::Arguments a) {{ {call}; }}
"""
        for function, call in calls.items()
    )
