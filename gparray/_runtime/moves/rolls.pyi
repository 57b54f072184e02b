from collections.abc import Callable

from gparray._array import Array

def with_rolled_source(
    x: Array, roll: Callable[[Array, tuple[int, ...], tuple[int, ...]], Array]
) -> Array | None: ...
def is_pending_wrap(x: Array) -> bool: ...
