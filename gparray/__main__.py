"""``python -m gparray``: prints the installed versions, and runs a short check on each device."""

import platform
import sys
import time
from collections.abc import Callable
from importlib import metadata
from typing import Any

import numpy as np

import gparray as xp
from gparray._backends.cuda import discovery

_PACKAGES = ("numpy", "ml_dtypes", "cupy", "cupy-cuda12x", "cupy-cuda13x", "scipy", "scikit-learn")


def _versions() -> list[str]:
    found = [f"gparray {xp.__version__}", f"Python {platform.python_version()}"]
    for name in _PACKAGES:
        try:
            found.append(f"{name} {metadata.version(name)}")
        except metadata.PackageNotFoundError:
            continue
    return found


def _check(device: str) -> None:
    """Compares a fused kernel, a reduction, a sort and a matrix product with NumPy's results."""
    host = np.random.default_rng(0).standard_normal((200, 300))
    x = xp.asarray(host, device=device, copy=True)
    jobs: dict[str, Callable[[Any, Any], Any]] = {
        "a fused kernel": lambda ns, a: ns.exp(a[::2].T) * 2 + 1,
        "a reduction": lambda ns, a: ns.var(a, axis=0),
        "a sort": lambda ns, a: ns.sort(a, axis=1),
        "a matrix product": lambda ns, a: a @ a.T,
    }
    for name, job in jobs.items():
        if not np.allclose(xp.to_numpy(job(xp, x)), job(np, host), 1e-10, 1e-10):
            raise ArithmeticError(f"{name} disagrees with NumPy")


def _report(device: str) -> bool:
    """Checks one device, prints the outcome, and returns whether it works."""
    print(f"{device}: ", end="", flush=True)
    start = time.perf_counter()
    try:
        _check(device)
        memory = xp.memory_info(device)
    except Exception as error:
        print(f"FAILED. {error}")
        return False
    sizes = f"{memory.free / 2**30:.1f} of {memory.total / 2**30:.1f} GiB free"
    print(f"works ({time.perf_counter() - start:.1f} s), {sizes}")
    return True


def main() -> int:
    print(", ".join(_versions()))
    driver = discovery.probe_driver()
    count = driver.device_count or int(bool(driver.problem))
    outcomes = [_report(device) for device in ["cpu", *(f"cuda:{n}" for n in range(count))]]
    if not count:
        print("No NVIDIA GPU was found. To use one, install a driver for CUDA 12 or later.")
    if all(outcomes):
        print(f"The default device is {xp.empty(0).device}.")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
