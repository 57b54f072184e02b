"""The callbacks through which the runtime reaches the layers above it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gparray._ops.elementwise import Elementwise


class Fallbacks(NamedTuple):
    """Handle the calls whose operands are not yet arrays and numbers on one device."""

    apply: Callable[[Elementwise, tuple[Any, ...]], Any]
    write: Callable[[Any, Elementwise, tuple[Any, ...], bool], None]


class Recorder(NamedTuple):
    """Sees every call while a gradient is being taken, and runs those that it records."""

    apply: Callable[[Any, tuple[Any, ...]], Any]  # Gives None for the others.
    write: Callable[[Any, Elementwise, tuple[Any, ...], bool], bool]  # Gives False for them.
    check_exit: Callable[[Any, str], None]
