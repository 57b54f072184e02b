"""Finds out whether there is a GPU, and what to install when it cannot be used."""

import ctypes
import os
import sys
from functools import cache
from typing import NamedTuple

from gparray._backends.base import Backend
from gparray._backends.cuda import kernel_cache
from gparray._core.device import Device

_NO_DEVICE = 100
_STUB_LIBRARY = 34
_CAPABILITY_ATTRIBUTES = (75, 76)  # Major and minor.
# CUDA 13's compiler builds for nothing older than Turing.
_CUDA_13_CAPABILITY = (7, 5)
FORKED = (
    "CUDA was started before this process was forked, and cannot be used in it. Start processes "
    "with multiprocessing's 'spawn' or 'forkserver' method, or use device='cpu' in them"
)


class NoGpuError(RuntimeError):
    """The machine has no NVIDIA GPU."""


class UnusableGpuError(RuntimeError):
    """There is a GPU, but its driver or CuPy does not work."""


class Driver(NamedTuple):
    """What the CUDA driver reports."""

    device_count: int = 0
    cuda_major: int = 0
    problem: str | None = None
    process: int | None = None  # The id of the process that initialised the driver.
    capability: tuple[int, ...] = _CUDA_13_CAPABILITY  # The compute capability of the oldest card.

    @property
    def extra(self) -> str | None:
        """The package extra that brings a CuPy for this driver and all its cards."""
        if not self.device_count or self.cuda_major < 12:
            return None
        suits_13 = self.cuda_major >= 13 and self.capability >= _CUDA_13_CAPABILITY
        return "cuda13" if suits_13 else "cuda12"


def _load_driver() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


@cache
def probe_driver() -> Driver:
    """Asks the driver itself, which answers even when CuPy is missing or broken."""
    try:
        library = _load_driver()
    except OSError:
        has_gpu = os.path.exists("/dev/nvidia0")
        return Driver(problem="the driver's library libcuda is missing" if has_gpu else None)
    status = library.cuInit(0)
    if status in (_NO_DEVICE, _STUB_LIBRARY):
        return Driver()
    if status != 0:
        return Driver(problem=f"the driver failed to start (CUDA error {status})")
    count, version = ctypes.c_int(), ctypes.c_int()
    library.cuDeviceGetCount(ctypes.byref(count))
    library.cuDriverGetVersion(ctypes.byref(version))
    oldest = min((_capability(library, index) for index in range(count.value)), default=())
    return Driver(count.value, version.value // 1000, process=os.getpid(), capability=oldest)


def _capability(library: ctypes.CDLL, index: int) -> tuple[int, ...]:
    card, numbers = ctypes.c_int(), (ctypes.c_int(), ctypes.c_int())
    library.cuDeviceGet(ctypes.byref(card), index)
    for number, attribute in zip(numbers, _CAPABILITY_ATTRIBUTES):
        library.cuDeviceGetAttribute(ctypes.byref(number), attribute, card)
    return tuple(number.value for number in numbers)


def open_device(device: Device) -> Backend:
    driver = probe_driver()
    if driver.process not in (None, os.getpid()):
        raise RuntimeError(FORKED)
    if driver.problem or (driver.device_count and not driver.extra):
        problem = driver.problem or f"the driver supports only CUDA {driver.cuda_major}"
        raise UnusableGpuError(
            f"The GPU cannot be used: {problem}. Install an NVIDIA driver for CUDA 12 or later."
        )
    if driver.device_count == 0:
        raise NoGpuError(f"{device} was asked for, but no NVIDIA GPU was found; use device='cpu'")
    if device.index >= driver.device_count:
        names = ", ".join(f"cuda:{index}" for index in range(driver.device_count))
        raise ValueError(f"{device} does not exist; the devices are cpu, {names}")
    try:
        with kernel_cache.writable_folder():
            from gparray._backends.cuda.backend import CudaBackend

        return CudaBackend(device, _load_driver())
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise UnusableGpuError(
                f"{device} cannot keep its kernels ({error}); {kernel_cache.ADVICE}"
            ) from error
        raise UnusableGpuError(
            f"{device} cannot be used ({type(error).__name__}: {error}). Install gparray with "
            f"the extra for this driver and card: uninstall any other CuPy, and then run "
            f"pip install '.[{driver.extra}]' in gparray's source folder."
        ) from error
