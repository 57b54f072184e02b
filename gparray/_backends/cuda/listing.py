"""A Program's CUDA source as text. Needs neither CuPy nor a GPU."""

from collections.abc import Sequence

from gparray._backends.cuda.codegen.elementwise import generate
from gparray._backends.cuda.codegen.reduction import generate_reduction
from gparray._backends.cuda.codegen.variants import Variant
from gparray._backends.cuda.launch.routing import is_tiny, plan_launches
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.loop_nest import LoopNest
from gparray._core.program import Program


def list_source(program: Program, loop: Loop | ReduceLoop, offsets: Sequence[int]) -> str:
    """For operands at these offsets in aligned buffers. The headers are named, not pasted."""
    variant = plan_launches(program).plan_at(LoopNest.from_loop(loop), offsets).variant
    source = generate(variant) if isinstance(variant, Variant) else generate_reduction(variant)
    includes = "".join(f'#include "{name}.cuh"\n' for name in sorted(source.headers))
    text = source.user_code + source.body
    return includes + "\n".join(line for line in text.splitlines() if line.strip())


def is_listed(program: Program, loop: Loop | ReduceLoop) -> bool:
    """Whether a GPU's queue would give this to the list kernel, and compile nothing."""
    return is_tiny(program, LoopNest.from_loop(loop))
