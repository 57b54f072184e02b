"""Locks that survive ``fork``."""

import os
import threading


def fork_safe_lock() -> "threading.RLock":
    """A lock that ``fork`` waits for, since a child could never take one that another thread held.

    It lives as long as the process, so make one for a module and not for each object. ``fork``
    takes the newest of these locks first, and other code that nests them must do the same.
    """
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
