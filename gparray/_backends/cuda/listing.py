"""A Program's CUDA source as text. Needs neither CuPy nor a GPU."""

from collections.abc import Sequence

from gparray._backends.cuda.launch import array_shifts, plan_launch
from gparray._backends.cuda.loop_source import generate
from gparray._backends.cuda.sweep_launch import plan_sweep
from gparray._backends.cuda.sweep_source import generate_sweep
from gparray._core.loop import Loop, Sweep
from gparray._core.program import Program


def list_source(program: Program, loop: Loop | Sweep, offsets: Sequence[int]) -> str:
    """For operands at these offsets in aligned buffers. The headers are named, not pasted."""
    shifts = array_shifts(program, loop.kept if isinstance(loop, Sweep) else loop)
    addresses = [offset + shift for offset, shift in zip(offsets, shifts)]
    if isinstance(loop, Sweep):
        source = generate_sweep(plan_sweep(program, loop, addresses).variant)
    else:
        source = generate(plan_launch(program, loop, addresses).variant)
    includes = "".join(f'#include "{name}.cuh"\n' for name in sorted(source.headers))
    return includes + "\n".join(line for line in source.body.splitlines() if line.strip())
