"""The variants of a kernel, and the estimates of code size that limit their unrolling."""

from typing import NamedTuple

from gparray._backends.cuda import limits
from gparray._backends.lowering import split_at_reductions, widen_narrow_floats
from gparray._core import dtypes
from gparray._core.program import Program
from gparray._ops.elementwise import BY_NAME


class Variant(NamedTuple):
    """All that a kernel's source depends on. Tuples follow ``Program.strided_values``."""

    program: Program
    index_bytes: int
    rank: int
    width: int  # Elements in a pack.
    access: tuple[str, ...]  # Names in gp::Access.
    packs: int = 0  # For each thread of an elementwise kernel.
    tile_side: int = 0  # Zero for an elementwise kernel.
    transposed: tuple[bool, ...] = ()


class ReduceVariant(NamedTuple):
    """All that a kernel's source depends on. ``access`` follows ``Program.strided_values``."""

    program: Program
    index_bytes: int
    kept_rank: int
    swept_rank: int
    is_across: bool  # Whether packs lie along the kept axes.
    width: int
    packs: int  # That a thread loads at once.
    access: tuple[str, ...]
    is_split: bool  # Whether several blocks share a result.
    state_bytes: int
    threads: int  # In a block.
    is_resident: bool  # Whether a row stays in registers between passes.


def stage_functions(variant: ReduceVariant) -> tuple[str, ...]:
    if split_at_reductions(variant.program).passes[0].is_scan:
        return ("reduce_part", "scan") if variant.is_split else ("scan",)
    return ("reduce_part", "merge_parts") if variant.is_split else ("reduce",)


def code_size(program: Program) -> int:
    """Roughly how many instructions compute one element."""
    program = widen_narrow_floats(program)
    size = 0
    for step in program.steps:
        involved = {step.dtype, program.dtype_of(step.arguments[0])}
        factor = limits.FLOAT64_CODE_FACTOR if dtypes.FLOAT64 in involved else 1
        size += BY_NAME[step.operation].code_size * factor
        if step.operation == "astype" and involved & dtypes.FLOAT8:
            size += limits.FLOAT8_CAST_CODE_SIZE
    return size


def unroll_limit(program: Program, size: int) -> int:
    """The most elements of this code size for one thread: a power of two."""
    # A lone call has up to two casts beside its operation.
    factor = min(max(len(program.steps) - 2, 1), limits.FUSED_CODE_FACTOR)
    return 1 << max((factor * limits.UNROLLED_CODE_SIZE // size).bit_length() - 1, 0)


def reduction_code_size(program: Program) -> int:
    """Roughly how many instructions the costliest pass of a reduction spends on one element."""
    passes, after = split_at_reductions(program)
    size = max(
        code_size(each.body.program) + sum(one.record.code_size for one in each.reductions)
        for each in passes
    )
    return size + code_size(after.program) + limits.SCAN_CODE_SIZE if passes[0].is_scan else size
