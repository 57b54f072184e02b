import pytest

import gparray as xp
from gparray._backends.base import SourceError
from gparray._backends.cuda.codegen.user import probe_source
from tests.backends.kernels.nvrtc_compiler import compile_source
from tests.backends.launch.stand_in import opened


def check_with_nvrtc(code):
    try:
        compile_source(probe_source(code), "sm_90")
    except AssertionError as error:
        raise SourceError(str(error)) from None


def without_cupy(text):
    """A kernel that runs alone is CuPy's, which needs a GPU."""

    def refuse(*operands, **keywords):
        raise SourceError("it would run alone")

    return refuse


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    """A device that takes a GPU's path, and runs the generated source on the host."""
    with opened("cuda:24", tmp_path_factory.mktemp("kernels"), has_queue=True) as backend:
        backend.check_user_code, backend.user_kernel = check_with_nvrtc, without_cupy
        yield xp.Device("cuda:24")


@pytest.fixture(params=["stand_in", "gpu"])
def compiling(request):
    """A device that runs the kernels' source."""
    return request.getfixturevalue(request.param)
