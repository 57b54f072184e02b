"""Generates the Program-specific half of a reduction or a scan.

``kernels/reduce.cuh`` has the other half, the loops, and explains the terms.
"""

from collections.abc import Callable

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.source import (
    KernelSource,
    address_fields,
    compute_function,
    dtype_name,
    headers_of,
    input_element,
    kernel_name,
    lines,
    scalar_fields,
    type_name,
    user_code_of,
)
from gparray._backends.cuda.codegen.variants import ReduceVariant, stage_functions
from gparray._backends.lowering import Part, Pass, Reduced, split_at_reductions, widen_narrow_floats
from gparray._core.program import Program
from gparray._ops.reductions import USER_REDUCTION
from gparray._ops.user import UserStep


def generate_reduction(variant: ReduceVariant) -> KernelSource:
    """Generates a body that declares ``Arguments``, and a ``Program`` for gp::ReduceWalk."""
    program = variant.program
    passes, after = split_at_reductions(program)
    parts = {"after": after}
    for number, each in enumerate(passes):
        parts |= {f"before{number}": each.before, f"body{number}": each.body}
    widened = {name: widen_narrow_floats(part.program) for name, part in parts.items()}
    known = {one.value for each in passes for one in each.reductions}
    known.update(*(each.before.targets for each in passes))
    first_inputs = _strided(program, passes[0].body)
    outputs = range(program.full_outputs, len(program.outputs))
    loads = [
        f"const auto in{v} = gp::load_part<Access::stepped, 1>(a.in{v}, "
        f"a.loops.offset(a.strides[{n}], kept, 0), Index(0), 1);"
        for v, n in _strided(program, after).items()
    ]
    results = [f"outputs.out{k}.at[place]" for k in outputs]
    body = f"""
{"".join(compute_function(each, name) for name, each in widened.items())}
using gp::Access;
using Index = gp::int{8 * variant.index_bytes};
using ReduceLoop = gp::ReduceLoop<Index, {variant.kept_rank}, {variant.swept_rank}>;
constexpr int width = {variant.width};

struct Arguments {{
  {lines(address_fields(program), 1)}
  void* part_states;
  {lines([f"gp::int64 in{v};" for v in program.inputs_of_kind("iota")], 1)}
  ReduceLoop loops;
  ReduceLoop::Strides strides[{len(variant.access)}];
  {lines(scalar_fields(program), 1)}
}};
struct Known {{
  {lines([f"{type_name(program, v)} v{v};" for v in sorted(known)], 1)}
}};
struct FirstInputs {{{_inputs(variant, "Inputs", first_inputs)}
}};
{"".join(_pass(variant, number, each, first_inputs) for number, each in enumerate(passes))}
struct Program : FirstInputs {{
  using Index = program::Index;
  using Arguments = program::Arguments;
  using Known = program::Known;
  using First = Pass0;
  using Passes = gp::Passes<{", ".join(f"Pass{number}" for number in range(len(passes)))}>;
  static constexpr int threads = {variant.threads}, width = program::width, packs = {variant.packs};
  static constexpr bool is_across = {int(variant.is_across)}, is_split = {int(variant.is_split)};
  static constexpr bool is_resident = {int(variant.is_resident)};
{_outputs(variant, outputs)}
  static GP_INLINE void give(const Arguments& a, const Known& known, Index kept, Outputs& outputs,
                             int place) {{
    [[maybe_unused]] constexpr int k = 0;
    {lines(loads, 2)}
    {_call("after", program, after, results, lambda _: "in{}")}
  }}
}};
"""
    headers = frozenset({"reduce"}).union(*map(headers_of, widened.values()))
    return KernelSource(kernel_name(program), headers, body, user_code_of(program))


def _strided(program: Program, part: Part) -> dict[int, int]:
    """Maps each array and iota that the part reads to its index among the loop's strides."""
    inputs = program.inputs_of_kind("array", "iota")
    return {value: n for n, value in enumerate(inputs) if value in part.sources}


def _call(
    name: str, program: Program, part: Part, results: list[str], pack: Callable[[int], str] = str
) -> str:
    arguments = [
        input_element(program, v, pack(v)) if v < len(program.inputs) else f"known.v{v}"
        for v in part.sources
    ]
    return f"{name}({', '.join(arguments + results)});"


def _place(variant: ReduceVariant, operand: int) -> str:
    """Gives the offset, stride and count arguments of an operand's load or store."""
    strides = f"a.strides[{operand}]"
    step = f"{strides}.{'kept' if variant.is_across else 'swept'}[0]"
    return f"a.loops.offset({strides}, kept, swept), {step}, count"


def _inputs(variant: ReduceVariant, name: str, inputs: dict[int, int]) -> str:
    """Declares a struct with a pack for each of these inputs, and a ``load`` that fills it."""
    loads = [
        f"gp::load_part<Access::{variant.access[n]}, width>(a.in{v}, {_place(variant, n)}),"
        for v, n in inputs.items()
    ]
    return f"""
  struct {name} {{
    {lines([f"gp::Pack<{type_name(variant.program, v)}, width> in{v};" for v in inputs], 2)}
  }};
  static GP_INLINE {name} load(const Arguments& a, Index kept, Index swept, int count) {{
    return {{
      {lines(loads, 3)}
    }};
  }}"""


def _outputs(variant: ReduceVariant, numbers: range) -> str:
    """Declares ``Outputs``, with a pack for each of these outputs, and ``store``."""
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


def _reducer(program: Program, reduced: Reduced) -> str:
    """Names the template of the reduction's state."""
    if reduced.record is not USER_REDUCTION:
        return f"gp::{reduced.record.reducer}"
    (operand,) = program.steps[reduced.value - len(program.inputs)].arguments
    mapping = program.steps[operand - len(program.inputs)].operation
    assert isinstance(mapping, UserStep)
    return f"{mapping.code.namespace}::{reduced.record.reducer}"


def _pass(variant: ReduceVariant, number: int, stage: Pass, first_inputs: dict[int, int]) -> str:
    """Declares the struct for one pass over the swept axes."""
    program, (before, body, reductions) = variant.program, stage
    own = {v: n for v, n in _strided(program, body).items() if v not in first_inputs}
    numbers, outputs = range(len(reductions)), range(len(body.targets) - len(reductions))
    taken = [type_name(program, value) for value in body.targets]
    added = [dtype_name(program.dtype_of(value)) for value in body.targets]
    reducers = [f"{_reducer(program, reductions[n])}<{added[n]}, Index>" for n in numbers]
    results = [f"t.x{n}[slot]" for n in numbers] + [f"outputs.out{k}.at[k]" for k in outputs]
    # A scan's parts must add up as its running totals do, or those of positive terms could fall.
    quicker = [] if stage.is_scan else [f"gp::Batched<{each}>::is_quicker" for each in reducers]

    def each_state(statement: str, separator: str = " ") -> str:
        return separator.join(statement.format(n=n) for n in numbers)

    def pack(value: int) -> str:
        return "own.in{}" if value in own else "inputs.in{}"

    return f"""
struct Pass{number} {{
  static constexpr bool reduces = {int(bool(reductions))};
  // The operands of the reductions, for N elements.
  template <int N> struct Terms {{
    {lines([f"{taken[n]} x{n}[N];" for n in numbers], 2)}
  }};
  struct State {{
    {lines([f"{reducers[n]} r{n};" for n in numbers], 2)}
    GP_INLINE void add(const Terms<1>& t, Index at) {{ {each_state("r{n}.add(t.x{n}[0], at);")} }}
    GP_INLINE void settle() {{ {each_state("r{n}.settle();")} }}
    GP_INLINE void merge(const State& s) {{ {each_state("r{n}.merge(s.r{n});")} }}
  }};
  struct Batched {{
    static constexpr bool is_quicker = {" || ".join(quicker) or "false"};
    {lines([f"gp::Batched<{reducers[n]}> r{n};" for n in numbers], 2)}
    template <int N> GP_INLINE bool admit(Terms<N>& t) {{
      return {each_state("r{n}.admit(t.x{n})", " & ") or "true"};
    }}
    template <int N> GP_INLINE void add(const Terms<N>& t, const Index (&at)[N]) {{
      {each_state("r{n}.add(t.x{n}, at);")}
    }}
    GP_INLINE State finish() const {{ return {{{each_state("r{n}.finish()", ", ")}}}; }}
  }};
  static_assert(sizeof(State) <= {variant.state_bytes}, "the states would not fit");
{_inputs(variant, "Own", own)}{_outputs(variant, outputs)}
  static GP_INLINE void prepare(const Arguments& a, Known& known) {{
    {_call(f"before{number}", program, before, [f"known.v{v}" for v in before.targets])}
  }}
  template <int N>
  static GP_INLINE void compute(const Arguments& a, const Known& known,
                                const FirstInputs::Inputs& inputs, const Own& own, int k,
                                Terms<N>& t, int slot, Outputs& outputs) {{
    {_call(f"body{number}", program, body, results, pack)}
  }}
  static GP_INLINE void keep(const State& state, Known& known) {{
    {lines([f"known.v{reductions[n].value} = state.r{n}.result();" for n in numbers], 2)}
  }}
}};
"""


def reduction_entries(variant: ReduceVariant, name: str) -> str:
    """Generates an entry point ``<name>_<function>`` for each launch that the variant needs."""
    walk = "gp::ReduceWalk<program::Program>"
    # With two blocks on a multiprocessor, one loads while the other computes.
    is_paired = (
        variant.is_resident and limits.BLOCK_THREADS < variant.threads <= limits.PAIRED_THREADS
    )
    bounds = f"{variant.threads}, 2" if is_paired else variant.threads
    calls = {
        function: f"{walk}::{function}(a)"
        if function == "merge_parts"
        else f"{walk}(a).{function}()"
        for function in stage_functions(variant)
    }
    return "".join(
        f"""
extern "C" __global__ void __launch_bounds__({bounds})
{name}_{function}(const program::Arguments a) {{ {call}; }}
"""
        for function, call in calls.items()
    )
