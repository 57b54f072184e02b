"""The callbacks through which the runtime reaches the layers above it."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gparray._ops.elementwise import Elementwise


class Fallbacks(NamedTuple):
    """Handle the calls that need more than the runtime knows: lists, other libraries' arrays,
    index arrays, and operands whose values must be checked."""

    apply: Callable[[Elementwise, tuple[Any, ...]], Any]
    apply_into: Callable[..., Any]
    apply_reduction: Callable[..., Any]
    write: Callable[[Any, Elementwise, tuple[Any, ...], bool], None]
    binary: Callable[[Elementwise, Any, Any], Any]
    in_place: Callable[[Elementwise, Any, Any], Any]
    compare: Callable[[Elementwise, Any, Any], Any]
    divmod: Callable[[Any, Any], Any]
    matmul: Callable[[Any, Any], Any]
    matmul_in_place: Callable[[Any, Any], Any]
    get_item: Callable[[Any, Any], Any]
    set_item: Callable[[Any, Any, Any], None]
    to_number: Callable[[Any, type], Any]


class Recorder(NamedTuple):
    """Sees every call while a gradient is being taken, and runs those that it records."""

    apply: Callable[[Any, tuple[Any, ...]], Any]  # Gives None for the others.
    write: Callable[[Any, Elementwise, tuple[Any, ...], bool], bool]  # Gives False for them.
    check_exit: Callable[[Any, str], None]
