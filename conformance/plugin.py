"""A pytest plugin that points the installed tests of scikit-learn or SciPy at gparray.

Load it with ``-p conformance.plugin --library NAME``. The tests use gparray's default device, and
those that do not take an array library, or are not for a GPU, are deselected.
"""

import gc
import importlib
import re
import sys
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

import gparray
from conformance import host_copies

NAME = gparray.__name__
HOST_COPY = "host_copy"  # A property in the report, whose value is the cause.
# Collecting the other files would take longer than running these.
_RELEVANT_TEXT = {
    "sklearn": re.compile(r"yield_(mixed_)?namespace|parametrize_with_checks|estimator_checks_gen"),
    "scipy": re.compile(r"\bxp\b"),
}
# The tests that mix our arrays with a NumPy ``X`` ask for a copy.
_TO_NUMPY = re.compile(f"{NAME} to numpy|X_ns_and_device=NamespaceAndDevice.xp='numpy'")
_causes: set[str] = set()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--library", choices=sorted(_RELEVANT_TEXT), help="whose tests these are")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    library = early_config.known_args_namespace.library
    if library is None:
        raise pytest.UsageError("conformance.plugin needs --library sklearn or --library scipy")
    (_join_sklearn if library == "sklearn" else _join_scipy)()

    def on_copy(route: str) -> None:
        # Tests turn dispatch off to check that the library then converts its input.
        is_on = library == "scipy" or sys.modules["sklearn"].get_config()["array_api_dispatch"]
        if is_on and (cause := host_copies.find_cause(library)):
            _causes.add(f"{cause}, {route}")

    host_copies.watch(on_copy)


def _join_sklearn() -> None:
    """Makes gparray the only array library that scikit-learn's tests use."""
    helpers: Any = importlib.import_module("sklearn.utils._array_api")
    device = str(gparray.__array_namespace_info__().default_device())

    def namespaces(include_numpy_namespaces: bool = True) -> Iterator[str]:
        yield NAME

    def combinations(include_numpy_namespaces: bool = True) -> Iterator[tuple[str | None, ...]]:
        yield NAME, None, None
        yield from ((NAME, device, dtype) for dtype in ("float64", "float32"))

    def mixtures() -> Iterator[tuple[object, object, str]]:
        ours = helpers.NamespaceAndDevice(NAME, device)
        numpy = helpers.NamespaceAndDevice("numpy", None)
        yield from ((numpy, ours, f"numpy to {NAME}"), (ours, numpy, f"{NAME} to numpy"))

    helpers.yield_namespaces = namespaces
    helpers.yield_namespace_device_dtype_combinations = combinations
    helpers.yield_mixed_namespace_input_permutations = mixtures


def _join_scipy() -> None:
    """Registers gparray as one of the array libraries that SciPy's tests know."""
    # SciPy's conftest starts every array library that it can import, which takes long.
    hidden = [name for name in ("torch", "jax", "cupy", "dask") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        conftest = importlib.import_module("scipy.conftest")
    finally:
        for name in hidden:
            del sys.modules[name]
    conftest.xp_known_backends.add(NAME)
    conftest.xp_skip_cpu_only_backends.add(NAME)
    vars(conftest)["devices"] = pytest.fixture(_devices, name="devices")


def _devices(xp: Any) -> list[object]:
    """SciPy 1.17's own fixture fails on the tuple that the 2025.12 standard has us return."""
    return [*xp.__array_namespace_info__().devices(), None]


def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    is_test = collection_path.match("test_*.py")
    relevant = _RELEVANT_TEXT[config.option.library]
    return True if is_test and not relevant.search(collection_path.read_text("utf-8")) else None


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if metafunc.config.option.library == "scipy" and "xp" in metafunc.fixturenames:
        # A marker replaces the fixture's own parameters, and a second call would clash with them.
        marker = pytest.mark.parametrize("xp", [gparray], indirect=True, ids=[NAME])
        metafunc.definition.add_marker(marker)


def _is_ours(item: pytest.Item) -> bool:
    """Whether to run a test. Deselecting is faster: SciPy takes minutes to skip 20,000 tests."""
    limits = (marker.kwargs for marker in item.iter_markers("skip_xp_backends"))
    return NAME in item.name and not any(k.get("cpu_only") or k.get("np_only") for k in limits)


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    config.hook.pytest_deselected(items=[item for item in items if not _is_ours(item)])
    items[:] = filter(_is_ours, items)


def pytest_collection_finish() -> None:
    gc.freeze()  # The collector would walk every collected test again and again.
    gc.set_threshold(20_000)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None]:
    _causes.clear()
    try:
        yield
    finally:
        if not _TO_NUMPY.search(item.name):
            item.user_properties += [(HOST_COPY, cause) for cause in sorted(_causes)]
