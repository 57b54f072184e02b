"""The standard's inspection API."""

from functools import cache

from gparray._backends.registry import available_devices, chosen_backend, default_backend
from gparray._core import dtypes
from gparray._core.device import Device, DeviceLike
from gparray._core.dtypes import DType
from gparray._core.shapes import MAX_DIMENSIONS
from gparray._functions.standard.data_types import Kind, isdtype


class NamespaceInfo:
    """The result of ``__array_namespace_info__``: gparray's capabilities, devices and dtypes."""

    def capabilities(self) -> dict[str, bool | int]:
        """Which of the standard's optional features gparray has."""
        return {
            "boolean indexing": True,
            "data-dependent shapes": True,
            "max dimensions": MAX_DIMENSIONS,
        }

    def default_device(self) -> Device:
        """The device on which arrays are created when none is named."""
        return default_backend().device

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The default dtype of each kind, which is the same on every device."""
        chosen_backend(device)  # All devices agree, but this one must exist.
        return {
            "real floating": dtypes.FLOAT64,
            "complex floating": dtypes.COMPLEX128,
            "integral": dtypes.INT64,
            "indexing": dtypes.INT64,
        }

    def devices(self) -> tuple[Device, ...]:
        """The cpu device, followed by each usable GPU."""
        return available_devices()

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: Kind | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes by name, optionally of one kind.

        Floats under 32 bits are left out.
        """
        chosen_backend(device)
        if kind is None or isinstance(kind, str):
            return _named_of_kind(kind).copy()
        return {name: dtype for name, dtype in _named_of_kind(None).items() if isdtype(dtype, kind)}


@cache
def _named_of_kind(kind: str | None) -> dict[str, DType]:
    standard = dtypes.STANDARD_DTYPES
    return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}


def __array_namespace_info__() -> NamespaceInfo:
    """What this namespace offers: its capabilities, devices and dtypes."""
    return NamespaceInfo()
