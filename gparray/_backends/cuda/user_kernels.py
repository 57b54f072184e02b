"""Makes CuPy's own kernel from a user's text, for a kernel that runs alone."""

from collections.abc import Mapping, Sequence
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
    if isinstance(text, ElementwiseText):
        return cupy.ElementwiseKernel(**arguments)
    # CuPy gives a reduction of one input to CUB. That path rewrites names in the user's text,
    # drops the options, and ignores the output's strides.
    arguments["in_params"] += ", int8 _unused"
    return cupy.ReductionKernel(**arguments)


def launch(kernel: Any, operands: Sequence[Any], keywords: Mapping[str, Any]) -> None:
    """The operands are the user's inputs, and then all the outputs."""
    if isinstance(kernel, cupy.ReductionKernel):
        operands = [*operands[: -kernel.nout], 0, *operands[-kernel.nout :]]
    kernel(*operands, **keywords)
