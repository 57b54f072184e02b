"""A Program's CUDA source as text. Needs neither CuPy nor a GPU."""

from collections.abc import Sequence

from gparray._backends.cuda.codegen.elementwise import generate
from gparray._backends.cuda.codegen.reduction import generate_reduction
from gparray._backends.cuda.launch.elementwise import array_shifts, plan_launch
from gparray._backends.cuda.launch.reduction import plan_reduction
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.program import Program


def list_source(program: Program, loop: Loop | ReduceLoop, offsets: Sequence[int]) -> str:
    """For operands at these offsets in aligned buffers. The headers are named, not pasted."""
    shifts = array_shifts(program, loop.kept if isinstance(loop, ReduceLoop) else loop)
    addresses = [offset + shift for offset, shift in zip(offsets, shifts)]
    if isinstance(loop, ReduceLoop):
        source = generate_reduction(plan_reduction(program, loop, addresses).variant)
    else:
        source = generate(plan_launch(program, loop, addresses).variant)
    includes = "".join(f'#include "{name}.cuh"\n' for name in sorted(source.headers))
    return includes + "\n".join(line for line in source.body.splitlines() if line.strip())
