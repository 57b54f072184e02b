"""Errors for operations without a derivative. They name the function that the user called."""

import sys
from types import FrameType

from gparray._autodiff.tape import Mark, TracedOperands, new_mark
from gparray._runtime import Array

_API_MODULES = ("gparray._functions", "gparray._array", "gparray._interop")


def _is_public(name: str) -> bool:
    xp = sys.modules["gparray"]  # An import would be circular.
    owners = (xp, xp.linalg, xp.fft, xp.random, xp.special, xp.Array)
    return not name.startswith("_") and any(name in vars(owner) for owner in owners)


def _find_call(name: str) -> tuple[str, str]:
    """The name of the outermost public function on the stack, and the user's line that called it.

    ``name`` is used if no public function is on the stack.
    """
    frame: FrameType = sys._getframe()
    while frame.f_back and (module := frame.f_globals.get("__name__", "")).startswith("gparray._"):
        if module.startswith(_API_MODULES) and _is_public(frame.f_code.co_name):
            name = frame.f_code.co_name
        frame = frame.f_back
    return name, f"{frame.f_code.co_filename}, line {frame.f_lineno}"


def no_derivative_message(name: str, case: str = "") -> str:
    name, site = _find_call(name)
    return f"{name} has no derivative{case}, and the result depends on its call in {site}"


def mark_not_differentiable(
    name: str, result: Array, traced_operands: TracedOperands, case: str = ""
) -> Mark:
    """Marks a result so that the backward pass raises an error if it gets there.

    Raising at once would be wrong: a result that only decides a branch needs no derivative.
    """
    earlier = [each.mark.error for each in traced_operands if each and each.mark.error]
    mark = new_mark(result, traced_operands)
    mark.error = earlier[0] if earlier else no_derivative_message(name, case)
    return mark


def escape_error(destination: str) -> TypeError:
    """The error for handing a traced array to code that gparray cannot differentiate."""
    return TypeError(
        f"{_find_call(destination)[0]} would take a traced array out of gparray, and lose its "
        "gradient; compute with gparray's functions, or hand the array out with has_aux=True"
    )
