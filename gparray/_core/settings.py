"""What the environment sets: switches, and the processors that this process may use."""

import os
from contextvars import ContextVar


def read_switch(name: str) -> bool:
    """Whether an environment variable leaves something on, as it does unless it is 0."""
    setting = os.environ.get(name, "")
    if setting not in ("", "0", "1"):
        raise ValueError(f"{name} must be 0 or 1, not {setting!r}")
    return setting != "0"


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


_FUSES_BY_DEFAULT = read_switch("GPARRAY_FUSION")
is_fusing = ContextVar("is_fusing", default=_FUSES_BY_DEFAULT)
