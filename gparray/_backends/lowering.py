"""Rewrites that both backends apply to a Program."""

from typing import NamedTuple

from gparray._core import dtypes
from gparray._core.program import Input, Program, ProgramBuilder
from gparray._ops.elementwise import BY_NAME
from gparray._ops.reductions import REDUCTIONS, Reduction


def widen_narrow_floats(program: Program, *, except_unary: bool = False) -> Program:
    """Make each operation on narrow floats compute in float32 and round its result."""
    builder = ProgramBuilder(program.inputs)
    renumbered = list(range(len(program.inputs)))
    for step in program.steps:
        if BY_NAME[step.operation].widens and not (except_unary and len(step.arguments) == 1):
            arguments = [
                builder.cast(renumbered[value], dtypes.widened(program.dtype_of(value)))
                for value in step.arguments
            ]
            result = builder.add(step.operation, dtypes.widened(step.dtype), *arguments)
            renumbered.append(builder.cast(result, step.dtype))
        else:
            arguments = [renumbered[value] for value in step.arguments]
            renumbered.append(builder.add(step.operation, step.dtype, *arguments))
    return builder.finish(*(renumbered[value] for value in program.outputs))


class Stages(NamedTuple):
    """Either Program may have no steps, and so inputs as its outputs."""

    before: Program  # Gives what each reduction takes.
    reductions: list[tuple[Reduction, dtypes.DType]]
    after: Program  # Takes the reductions' results, then all the scalars.


def split_at_reductions(program: Program) -> Stages:
    steps = dict(enumerate(program.steps, len(program.inputs)))
    reduced = {value: step for value, step in steps.items() if step.operation in REDUCTIONS}
    scalars = program.inputs_of_kind("scalar")
    results = [Input("array", step.dtype) for step in reduced.values()]
    after_inputs = (*results, *(program.inputs[value] for value in scalars))

    def extract(inputs: tuple[Input, ...], sources: list[int], outputs: list[int]) -> Program:
        renumbered = {value: number for number, value in enumerate(sources)}
        needed = set(outputs)
        for value in reversed(steps):
            if value in needed and value not in renumbered:
                needed.update(steps[value].arguments)
        builder = ProgramBuilder(inputs)
        for value in sorted(needed - renumbered.keys()):
            operation, dtype, arguments = steps[value]
            renumbered[value] = builder.add(operation, dtype, *(renumbered[a] for a in arguments))
        return builder.finish(*(renumbered[value] for value in outputs))

    taken = [step.arguments[0] for step in reduced.values()]
    return Stages(
        extract(program.inputs, list(range(len(program.inputs))), taken),
        [(REDUCTIONS[step.operation], step.dtype) for step in reduced.values()],
        extract(after_inputs, [*reduced, *scalars], list(program.outputs)),
    )
