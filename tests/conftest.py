import gc
import os

import pytest

import gparray as xp
from gparray._backends.registry import default_backend, open_backends
from gparray._runtime.graph.nodes import graph_of

os.environ["SCIPY_ARRAY_API"] = "1"  # SciPy reads it when it is imported.
pytest.register_assert_rewrite("tests.support")


@pytest.fixture(scope="session")
def gpu():
    devices = xp.__array_namespace_info__().devices()
    if len(devices) == 1:
        pytest.skip("needs a GPU")
    return devices[1]


@pytest.fixture
def cupy(gpu):
    import cupy

    return cupy


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return xp.Device("cpu") if request.param == "cpu" else request.getfixturevalue("gpu")


@pytest.fixture(autouse=True)
def _restore_caps():
    """It is set up first, and so ends after ``monkeypatch`` has undone any change to a cap."""
    yield
    for backend in open_backends():
        if graph_of(backend).retained_bytes != backend.retained_bytes:
            graph_of(backend).reset()


@pytest.fixture
def as_default(device, monkeypatch):
    """For other libraries' code, which makes some arrays without naming a device."""
    monkeypatch.setenv("GPARRAY_DEVICE", str(device))
    default_backend.cache_clear()
    yield
    default_backend.cache_clear()


def pytest_addoption(parser):
    parser.addoption(
        "--long", action="store_true", help="more random programs, kernels and large arrays"
    )


def pytest_collection_finish():
    gc.freeze()  # The collector would walk every collected test again and again.
    gc.set_threshold(20_000)
