"""Rewrites that both backends apply to a Program."""

from gparray._core import dtypes
from gparray._core.program import Program, ProgramBuilder
from gparray._ops.elementwise import BY_NAME


def widen_narrow_floats(program: Program, *, except_unary: bool = False) -> Program:
    """Make each operation on narrow floats compute in float32 and round its result."""

    def wide(dtype: dtypes.DType) -> dtypes.DType:
        return dtypes.FLOAT32 if dtype in dtypes.NARROW else dtype

    builder = ProgramBuilder(program.inputs)
    renumbered = list(range(len(program.inputs)))
    for step in program.steps:
        if BY_NAME[step.operation].widens and not (except_unary and len(step.arguments) == 1):
            arguments = [
                builder.cast(renumbered[value], wide(program.dtype_of(value)))
                for value in step.arguments
            ]
            result = builder.add(step.operation, wide(step.dtype), *arguments)
            renumbered.append(builder.cast(result, step.dtype))
        else:
            arguments = [renumbered[value] for value in step.arguments]
            renumbered.append(builder.add(step.operation, step.dtype, *arguments))
    return builder.finish(*(renumbered[value] for value in program.outputs))
