"""NumPy's settings for floating-point errors.

gparray's arrays never report such errors, so the settings act only on NumPy's own arithmetic. A
program that asks to be stopped by one would silently run on, so that request is refused.
"""

from typing import Any

import numpy as np


def _check(caller: str, actions: dict[str, Any]) -> None:
    for error, action in actions.items():
        if action in ("raise", "call"):
            raise ValueError(
                f"{caller}: gparray does not detect floating-point errors, so {error}={action!r} "
                "would have no effect; test the results with isfinite"
            )


def errstate(**actions: Any) -> np.errstate:
    """``numpy.errstate``, a context manager or decorator. "raise" and "call" are a ValueError."""
    _check("errstate", actions)
    return np.errstate(**actions)


def seterr(
    all: Any = None, divide: Any = None, over: Any = None, under: Any = None, invalid: Any = None
) -> Any:
    """``numpy.seterr``, which returns the old settings. "raise" and "call" are a ValueError."""
    actions = {"all": all, "divide": divide, "over": over, "under": under, "invalid": invalid}
    _check("seterr", actions)
    return np.seterr(**actions)
