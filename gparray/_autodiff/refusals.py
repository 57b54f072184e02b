"""Errors for what has no derivative. They name the function that the user called."""

import sys
from types import FrameType

from gparray._autodiff.tape import Mark, TracedOperands, mark
from gparray._core.dtypes import COMPLEX
from gparray._runtime import Array

_API_MODULES = ("gparray._functions", "gparray._array", "gparray._interop")


def _is_public(name: str) -> bool:
    xp = sys.modules["gparray"]  # As ``__array_namespace__`` gives it.
    owners = (xp, xp.linalg, xp.fft, xp.special, xp.Array)
    return not name.startswith("_") and any(name in vars(owner) for owner in owners)


def _find_call(name: str) -> tuple[str, str]:
    """The outermost public function that is running, or else ``name``; and where it was called."""
    frame: FrameType = sys._getframe()
    while frame.f_back and (module := frame.f_globals.get("__name__", "")).startswith("gparray._"):
        if module.startswith(_API_MODULES) and _is_public(frame.f_code.co_name):
            name = frame.f_code.co_name
        frame = frame.f_back
    return name, f"{frame.f_code.co_filename}, line {frame.f_lineno}"


def no_derivative(name: str, case: str = "") -> str:
    name, site = _find_call(name)
    return f"{name} has no derivative{case}, and the result depends on its call in {site}"


def refuse(name: str, result: Array, sources: TracedOperands) -> Mark:
    """It is an error only once a cotangent gets here, so the result can still steer a branch."""
    earlier = [each.node.refusal for each in sources if each and each.node.refusal]
    case = " for complex numbers" if result.dtype in COMPLEX else ""
    node = mark(result, sources)
    node.refusal = earlier[0] if earlier else no_derivative(name, case)
    return node


def leaving(destination: str) -> TypeError:
    return TypeError(
        f"{_find_call(destination)[0]} would take a traced array out of gparray, and lose its "
        "gradient; compute with gparray's functions, or hand the array out with has_aux=True"
    )
