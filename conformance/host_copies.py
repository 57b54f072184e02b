"""Finds the code that makes gparray hand an array's values to NumPy, on either device."""

import sys
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from gparray._core.dlpack_abi import DeviceType
from gparray._functions.arguments import host_copies
from gparray._interop import dlpack_export

_UNASKED = "with a warning"
# The suites keep some assertion helpers outside their test folders.
_TEST_MODULES = ("tests", "testing", "_testing", "_testutils", "estimator_checks", "conftest")
_TEST_FUNCTIONS = ("xp_assert", "assert_", "_assert_")
# These only pass a request on, so their caller is the cause.
_RELAYS = {"move_to", "_convert_to_numpy", "_xp_copy_to_numpy", "_asarray", "_asarray_with_order"}


def find_cause(library: str) -> str | None:
    """The library function that is asking for a copy, or None if a test is."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
        module, function = frame.f_globals.get("__name__", ""), frame.f_code.co_qualname
        package, *parts = module.split(".")
        is_test = PurePath(frame.f_code.co_filename).name.startswith("test_")
        if is_test or (package == library and any(each in _TEST_MODULES for each in parts)):
            return None
        is_relay = function in _RELAYS or "array_api_compat" in parts
        if package in ("scipy", "sklearn") and not is_relay:
            return None if function.startswith(_TEST_FUNCTIONS) else f"{module}.{function}"
    return None


def watch(on_copy: Callable[[str], None]) -> None:
    """Calls ``on_copy`` with the route of each copy to the host.

    It also silences HostCopyWarning, which some of the suites' tests would turn into an error.
    """
    export = dlpack_export.export

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            on_copy(_UNASKED)
            return function(*arguments)

        return call

    def watched_export(x: Any, stream: Any, version: Any, device: Any, copy: Any) -> Any:
        if device is not None and device[0] == DeviceType.CPU:
            on_copy("through DLPack")
        return export(x, stream, version, device, copy)

    patches: list[tuple[object, str, object]] = [
        (host_copies, "array_protocol", watched(host_copies.array_protocol)),
        (host_copies, "snapshot", watched(host_copies.snapshot)),
        (host_copies, "warn_of_copy", lambda message: on_copy(_UNASKED)),
        (dlpack_export, "export", watched_export),
    ]
    for module, name, replacement in patches:
        setattr(module, name, replacement)
