"""Makes CuPy's own kernel from a user's text, for a kernel that runs alone."""

from typing import Any

import cupy

from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS
from gparray._backends.cuda.codegen.user import numbered
from gparray._ops.user import ElementwiseText, ReductionText


def make_cupy_kernel(text: ElementwiseText | ReductionText) -> Any:
    name, arguments = text.name, text._asdict()
    # CuPy puts a reduction's other pieces into macros, where no directive can stand.
    for piece in ("preamble", "operation", "loop_prep", "after_loop", "map_expr"):
        if arguments.get(piece):
            arguments[piece] = numbered(name, piece, arguments[piece])
    arguments["name"] = f"gparray_{name}"  # The user's may be a function's name too.
    if not any("fmad" in each or "fast_math" in each for each in text.options):
        arguments["options"] += COMPILE_OPTIONS
    kind = cupy.ElementwiseKernel if isinstance(text, ElementwiseText) else cupy.ReductionKernel
    return kind(**arguments)
