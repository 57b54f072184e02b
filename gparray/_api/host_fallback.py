"""Runs a NumPy function that we lack on read-only host copies of its arrays."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from gparray._api import host_copies
from gparray._api.array import Array
from gparray._backends.registry import HOST
from gparray._core.dtypes import HostArray


def refusal_to_write(name: str) -> ValueError:
    return ValueError(
        f"NumPy's {name} would write into a read-only host copy, and the array would not change; "
        "assign with x[...] = values, or work on gparray.to_numpy(x)"
    )


def run(
    name: str, function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    copies: dict[int, HostArray] = {}
    devices = set()

    def on_host(obj: Any) -> Any:
        if isinstance(obj, (list, tuple, deque)) and not all(map(np.isscalar, obj)):
            return (tuple if isinstance(obj, tuple) else list)(map(on_host, obj))
        if not isinstance(obj, Array):
            return obj
        if id(obj) not in copies:
            devices.add(obj.device)
            copies[id(obj)] = host_copies.snapshot(obj, f"NumPy's {name}")
        return copies[id(obj)]

    given = on_host(arguments)
    options = {key: on_host(value) for key, value in keywords.items()}
    if not copies:  # NumPy found the array where we cannot replace it, and would ask us again.
        return NotImplemented
    for device in devices - {HOST.device}:
        host_copies.warn_of_copy(
            f"NumPy's {name} has no counterpart for these arguments, so it ran on a copy from "
            f"{device}; use gparray.to_numpy(x) where that is intended"
        )
    try:
        return function(*given, **options)
    except ValueError as error:
        if "read-only" in str(error) or "writeable" in str(error).lower():
            raise refusal_to_write(name) from error
        raise
