"""Opens each device on first use, and chooses the default."""

import os
import threading
import warnings
from functools import cache

from gparray._backends.base import Backend
from gparray._backends.cpu.backend import CpuBackend
from gparray._backends.cuda import discovery
from gparray._core.device import CPU, Device, DeviceLike

HOST = CpuBackend(CPU)

_backends: dict[str, Backend] = {"cpu": HOST}
_opening = threading.RLock()


def get_backend(device: DeviceLike | None) -> Backend:
    """Returns the backend of a Device or a device's name, or the default one for None."""
    if device is None:
        return default_backend()
    parsed = device if isinstance(device, Device) else Device(device)
    name = str(parsed)
    if name not in _backends:
        with _opening:
            if name not in _backends:
                _backends[name] = discovery.open_device(parsed)
    return _backends[name]


def chosen_backend(device: DeviceLike | None) -> Backend | None:
    """Like ``get_backend``, but keeps None, which then means the input's device."""
    return None if device is None else get_backend(device)


def open_backends() -> list[Backend]:
    return list(_backends.values())


@cache
def default_backend() -> Backend:
    """Chooses the device in GPARRAY_DEVICE, or else the first usable GPU, or else the cpu."""
    if chosen := os.environ.get("GPARRAY_DEVICE"):
        try:
            return get_backend(chosen)
        except (ValueError, RuntimeError) as error:
            error.add_note(f"The environment chose this device: GPARRAY_DEVICE={chosen}")
            raise
    with _opening:
        return _first_gpu() or HOST


def available_devices() -> tuple[Device, ...]:
    with _opening:
        count = discovery.probe_driver().device_count if _first_gpu() else 0
    return (CPU, *(Device(f"cuda:{index}") for index in range(count)))


@cache
def _first_gpu() -> Backend | None:
    try:
        return get_backend("cuda:0")
    except discovery.NoGpuError:
        return None
    except discovery.UnusableGpuError as error:
        warnings.warn(f"gparray is running on the CPU. {error}", RuntimeWarning, stacklevel=2)
        return None


def _forget_gpus() -> None:
    """Marks the open GPUs as unusable in a forked child, which cannot use its parent's CUDA."""
    for name in _backends.keys() - {"cpu"}:
        _backends.pop(name).fault = discovery.FORKED
        default_backend.cache_clear()
        _first_gpu.cache_clear()
    _opening.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_opening.acquire, after_in_parent=_opening.release, after_in_child=_forget_gpus
    )
