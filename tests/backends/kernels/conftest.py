import pytest

from tests.backends.kernels.recording import is_chosen


def pytest_runtest_setup(item):
    given = item.callspec.params if hasattr(item, "callspec") else {}
    if "index_bytes" in given and not is_chosen(given["case"], item.config):
        pytest.skip("pass --long")
