"""Rewrites that both backends apply to a Program."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from gparray._core import dtypes
from gparray._core.program import Input, Program, ProgramBuilder
from gparray._ops.elementwise import BY_NAME
from gparray._ops.moves import MOVES
from gparray._ops.reductions import REDUCTIONS, Reduction


def widen_narrow_floats(program: Program, *, except_unary: bool = False) -> Program:
    """Makes each operation on narrow floats compute in float32 and round its result."""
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


def move_parameters(program: Program) -> frozenset[int]:
    """The iotas and scalars that the Program's moves take. No other step takes them."""
    moves = [step for step in program.steps if step.operation in MOVES]
    taken = frozenset(value for step in moves for value in step.arguments)
    return taken.difference(program.inputs_of_kind("table"))


def count_state_bytes(program: Program) -> int:
    """Returns the total size of the GPU accumulators of the Program's reductions."""
    return sum(
        REDUCTIONS[operation].state_bytes
        * (2 if program.dtype_of(arguments[0]) in dtypes.COMPLEX else 1)
        for operation, _, arguments in program.steps
        if operation in REDUCTIONS
    )


class Part(NamedTuple):
    """Elementwise steps cut out of a larger Program. Its outputs may be plain inputs."""

    program: Program
    # The numbers that its inputs and its outputs have in the larger Program.
    sources: tuple[int, ...]
    targets: tuple[int, ...]


class Reduced(NamedTuple):
    """A reduction step, with its result's dtype and value number."""

    record: Reduction
    dtype: dtypes.DType
    value: int


class Pass(NamedTuple):
    """One traversal of the swept axes, which are those that are reduced or scanned."""

    # Runs once for each result, and derives what the body needs from earlier passes' results.
    before: Part
    # Runs for each element. Gives each reduction's operand, and in the last pass the full outputs.
    body: Part
    reductions: tuple[Reduced, ...]

    @property
    def is_scan(self) -> bool:
        return any(each.record.scan for each in self.reductions)


class Stages(NamedTuple):
    """A Program split at its reductions."""

    passes: tuple[Pass, ...]
    after: Part  # Computes the remaining outputs from the results of the reductions.


def split_at_reductions(program: Program) -> Stages:
    """Splits a Program into passes, with each reduction in the earliest pass that can run it."""
    steps = dict(enumerate(program.steps, len(program.inputs)))
    passes_before = dict.fromkeys(range(len(program.inputs)), 0)
    results, uniform = set(), set(program.inputs_of_kind("scalar"))
    for value, step in steps.items():
        if step.operation in REDUCTIONS:
            results.add(value)
        passes_before[value] = max(passes_before[a] for a in step.arguments) + (value in results)
        if value in results or uniform.issuperset(step.arguments):
            uniform.add(value)
    known = {value for value in uniform if passes_before[value]}

    full, others = program.outputs[: program.full_outputs], program.outputs[program.full_outputs :]
    count = max([passes_before[v] for v in results] + [passes_before[v] + 1 for v in full])
    passes = []
    for number in range(1, count + 1):
        reductions = tuple(
            Reduced(REDUCTIONS[steps[value].operation], steps[value].dtype, value)
            for value in sorted(results)
            if passes_before[value] == number
        )
        taken = [steps[each.value].arguments[0] for each in reductions]
        body = _extract(program, [*taken, *(full if number == count else ())], known)
        needed = [value for value in body.sources if value in known - results]
        passes.append(Pass(_extract(program, needed, results), body, reductions))
    return Stages(tuple(passes), _extract(program, others, results))


def _extract(program: Program, targets: Sequence[int], given: Container[int]) -> Part:
    """Extracts the steps that compute the targets from the inputs and the given values."""
    first = len(program.inputs)
    needed, own = set(targets), []
    for value in reversed(range(first, first + len(program.steps))):
        if value in needed and value not in given:
            own.append(value)
            needed.update(program.steps[value - first].arguments)
    sources = tuple(sorted(needed.difference(own)))
    builder = ProgramBuilder(
        tuple(
            program.inputs[value] if value < first else Input("array", program.dtype_of(value))
            for value in sources
        )
    )
    renumbered = {value: number for number, value in enumerate(sources)}
    for value in reversed(own):
        operation, dtype, arguments = program.steps[value - first]
        renumbered[value] = builder.add(operation, dtype, *(renumbered[a] for a in arguments))
    return Part(builder.finish(*(renumbered[v] for v in targets)), sources, tuple(targets))
