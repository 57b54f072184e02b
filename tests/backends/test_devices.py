import itertools
import sys
from unittest import mock

import pytest

import gparray as xp
from gparray._backends.cuda import discovery
from tests.support import assert_same, grid, run_python

INFO = xp.__array_namespace_info__()


@pytest.mark.parametrize("spelling", ["cuda", "CUDA:0", "gpu", " Gpu:0", xp.Device("cuda")])
def test_spellings(spelling):
    device = xp.Device(spelling)
    assert (str(device), device.type, device.index) == ("cuda:0", "cuda", 0)
    assert device == spelling and device != "cpu" and device != "cuda:1"


@pytest.mark.parametrize(
    ("spelling", "error"), [("tpu", ValueError), ("cuda:-1", ValueError), (0, TypeError)]
)
def test_bad_spellings(spelling, error):
    with pytest.raises(error, match="device"):
        xp.zeros(1, device=spelling)


def test_to_device(device):
    x, host = grid(device, 4, 6)
    assert x.to_device(device) is x
    for view, want in [(x.T, host.T), (x[1:], host[1:]), (x[::-1, ::2], host[::-1, ::2])]:
        there = view.to_device("cpu")
        assert (there.device, there.to_device(device).device) == ("cpu", device)
        assert_same(there.to_device(device), want)


@pytest.mark.parametrize("shape", [(2, 3, 4, 5), (2, 1, 4, 3)])
def test_transfers_keep_any_order_of_axes(shape, device):
    for axes in itertools.permutations(range(4)):
        host = grid("cpu", *shape)[1].transpose(axes)
        assert_same(xp.asarray(host, device=device), host)


def test_inspection(device):
    assert device in INFO.devices()
    assert INFO.default_device() == xp.empty(0).device
    assert len(INFO.dtypes(device=device)) == 13
    assert list(INFO.dtypes(kind=("bool", "real floating"))) == ["bool", "float32", "float64"]
    assert INFO.default_dtypes(device=device)["real floating"] == xp.float64
    assert xp.empty((1,) * INFO.capabilities()["max dimensions"], device=device).ndim == 64


def test_import_does_not_start_cuda():
    code = """
import sys, gparray
from gparray._backends.cuda.discovery import probe_driver
gparray.ones(2, device="cpu") + [1, 2]
print("cupy" in sys.modules, probe_driver.cache_info().misses)
"""
    assert run_python(code) == "False 0"


def test_default_device():
    code = "import gparray; print(gparray.asarray([1]).device)"
    assert run_python(code) == str(INFO.devices()[:2][-1])
    assert run_python(code, GPARRAY_DEVICE="CPU") == "cpu"
    assert run_python(code, CUDA_VISIBLE_DEVICES="") == "cpu"


class FakeDriverLibrary:
    """Answers as libcuda does, for cards of these compute capabilities."""

    def __init__(self, version, capabilities):
        self.cuInit = lambda flags: 0
        self.cuDeviceGetCount = lambda out: self._put(out, len(capabilities))
        self.cuDriverGetVersion = lambda out: self._put(out, version)
        self.cuDeviceGet = self._put
        self.cuDeviceGetAttribute = lambda out, attribute, card: self._put(
            out, capabilities[card.value][{75: 0, 76: 1}[attribute]]
        )

    def _put(self, out, value):
        out._obj.value = value


@pytest.mark.parametrize(
    ("version", "capabilities", "extra"),
    [
        (13000, [(9, 0)], "cuda13"),
        (13000, [(7, 5)], "cuda13"),
        (13000, [(7, 0)], "cuda12"),
        (13020, [(10, 0), (6, 1)], "cuda12"),
        (12080, [(9, 0)], "cuda12"),
        (11080, [(7, 0)], None),
        (13000, [], None),
    ],
)
def test_the_extra_suits_the_driver_and_the_oldest_card(version, capabilities, extra):
    with mock.patch("ctypes.CDLL", return_value=FakeDriverLibrary(version, capabilities)):
        assert discovery.probe_driver.__wrapped__().extra == extra


def test_the_drivers_capability_is_cupys(cupy):
    cards = map(cupy.cuda.Device, range(cupy.cuda.runtime.getDeviceCount()))
    oldest = min(divmod(int(card.compute_capability), 10) for card in cards)
    assert discovery.probe_driver().capability == oldest


def test_unusable_gpu_warns_once_and_says_what_to_install():
    code = """
import sys, warnings, gparray
from gparray._backends.cuda import discovery
discovery.probe_driver = lambda: discovery.Driver(device_count=1, cuda_major=12)
sys.modules["cupy"] = None
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    print(gparray.ones(1).device, gparray.ones(1).device, len(caught), caught[0].message)
"""
    output = run_python(code)
    assert output.startswith("cpu cpu 1") and "[cuda12]" in output


@pytest.mark.parametrize(
    ("driver", "error", "message"),
    [
        (discovery.Driver(), RuntimeError, "no NVIDIA GPU"),
        (discovery.Driver(1, 11), RuntimeError, "only CUDA 11"),
        (discovery.Driver(2, 13), ValueError, "cpu, cuda:0, cuda:1"),
        (discovery.Driver(99, 13, capability=(7, 0)), RuntimeError, r"\[cuda12\]"),
        (discovery.Driver(99, 14), RuntimeError, r"\[cuda13\]"),
    ],
)
def test_asking_for_a_missing_gpu(driver, error, message):
    with (
        mock.patch.object(discovery, "probe_driver", return_value=driver),
        mock.patch.dict(sys.modules, {"gparray._backends.cuda.backend": None}),
        pytest.raises(error, match=message),
    ):
        xp.zeros(1, device="cuda:98")
