import gc
import weakref
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import gparray as xp
from gparray._core import dlpack_abi, dtypes
from tests.support import assert_same, each_dtype, grid, random_values


class Producer:
    """Hides the array's class, so that it passes through a real capsule."""

    def __init__(self, array, edit=lambda managed: None):
        self._array, self._edit = array, edit

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()

    def __dlpack__(self, **options):
        capsule = self._array.__dlpack__(**options)
        self._edit(dlpack_abi.contents(capsule))
        return capsule


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self._array.__dlpack__(stream=stream)


@each_dtype(dtypes.ANY)
@pytest.mark.parametrize("producer", [Producer, OldProducer])
def test_round_trip(dtype, producer, device):
    host = random_values(dtype, 30).reshape(5, 6)
    x = xp.asarray(host, device=device)
    for key in (..., np.s_[::-1, ::-2], np.s_[1, 2, ...], np.s_[:0]):
        back = xp.from_dlpack(producer(x[key].T))
        assert back.device == device
        assert_same(back, host[key].T)


def test_numpy_reads_our_arrays(device):
    x, host = grid(device, 5, 6)
    assert np.array_equal(np.from_dlpack(x[::-1, ::-2].T, device="cpu"), host[::-1, ::-2].T)
    assert x.__dlpack_device__() == ({"cpu": 1, "cuda": 2}[device.type], 0)


def test_import_keeps_the_sources_device(device):
    host = np.arange(4)
    assert xp.from_dlpack(host).device == "cpu"
    moved = xp.from_dlpack(host[::-1], device=device)
    assert moved.device == device
    assert_same(moved, host[::-1])


@pytest.mark.parametrize("wrap", [lambda x: x, Producer])
def test_write_through_an_alias_reaches_only_later_reads(wrap, device):
    x = xp.asarray([1, 2, 3], device=device)
    before = x * 7
    alias, duplicate = xp.from_dlpack(wrap(x), copy=False), xp.from_dlpack(wrap(x), copy=True)
    between = x * 9
    alias[0] = 50
    assert_same(xp.asarray([x, before, between, duplicate])[:, 0], [50, 7, 9, 1])


def test_export_follows_queued_work(device):
    x = xp.zeros(4_000_000, dtype=xp.int32, device=device)
    for _ in range(30):
        x = xp.roll(x, 1) + 1
    assert (np.from_dlpack(xp.from_dlpack(x), device="cpu") == 30).all()


def flags(x, **options):
    capsule = x.__dlpack__(max_version=(1, 0), **options)
    return dlpack_abi.contents(capsule).flags


def test_flags(device):
    x = xp.ones(2, device=device)
    wide = xp.broadcast_to(x, (3, 2))
    assert (flags(x), flags(wide), flags(wide, copy=True)) == (0, 1, 2)
    with pytest.raises(ValueError, match="read-only"):
        xp.from_dlpack(Producer(wide))[0] = 5
    # An old consumer cannot be told, so it gets a copy.
    xp.from_dlpack(OldProducer(wide))[0] = 5
    assert_same(x, [1, 1])
    with pytest.raises(BufferError, match="read-only"):
        wide.__dlpack__(copy=False)


def test_crossing_devices_needs_a_copy(gpu):
    x = xp.ones(2, device=gpu)
    assert flags(x, dl_device=(1, 0)) == dlpack_abi.IS_COPIED
    with pytest.raises(BufferError, match="copy=False"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(ValueError, match="copy=False"):
        xp.from_dlpack(x, device="cpu", copy=False)
    with pytest.raises(ValueError, match="copy=False"):
        xp.asarray(np.ones(2), device=gpu, copy=False)


def test_producer_lives_exactly_as_long_as_our_views():
    host = np.arange(4)
    alive = weakref.ref(host)
    view = xp.from_dlpack(host)[1:]
    del host
    assert alive() is not None
    del view
    assert alive() is None


def test_consumer_keeps_our_memory(device):
    back = xp.from_dlpack(Producer(xp.full(1000, 7, device=device)))
    gc.collect()
    others = [xp.zeros(1000, dtype=xp.int64, device=device) for _ in range(4)]
    assert_same(back + others[0], [7] * 1000)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda managed: setattr(managed.tensor, "lanes", 4), "4 lanes"),
        (lambda managed: setattr(managed.tensor, "byte_offset", 1), "aligned"),
        (lambda managed: setattr(managed, "major", 2), "DLPack 2"),
    ],
)
def test_unreadable_capsules(edit, message):
    with pytest.raises(BufferError, match=message):
        xp.from_dlpack(Producer(np.ones(2), edit))


def _strided(cupy, memory, dtype, shape, strides, offset=0):
    """The same array as CuPy's own, and as one that has only ``__cuda_array_interface__``."""
    array = cupy.ndarray(shape, dtype, memory.data + offset, strides)
    return array, SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__)


@pytest.mark.parametrize(
    ("dtype", "strides", "offset", "message"),
    [
        ("complex128", (24,), 0, "strides"),
        ("complex128", (-24,), 480, "strides"),
        ("float32", (6,), 0, "strides"),
        ("float64", (4,), 0, "strides"),
        ("float64", (8,), 4, "aligned"),
    ],
)
def test_gpu_memory_that_is_not_whole_elements_is_refused(dtype, strides, offset, message, cupy):
    memory = cupy.zeros(1024, np.uint8)
    theirs, foreign = _strided(cupy, memory, dtype, (5,), strides, offset)
    for call in (
        partial(xp.asarray, foreign),
        partial(xp.asarray, theirs),
        partial(xp.from_dlpack, theirs),
    ):
        with pytest.raises(BufferError, match=message):
            call()


def test_a_stride_that_is_never_taken_may_be_anything(cupy):
    memory = cupy.arange(8.0)
    for each in _strided(cupy, memory, "float64", (1, 3), (5, 16)):
        assert_same(xp.asarray(each), [[0, 2, 4]])


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_numbers_aligned_only_as_their_parts(dtype, cupy):
    parts = np.random.default_rng(0).normal(size=2 * 80 * 80 + 1).astype(np.finfo(dtype).dtype)
    memory, host = cupy.asarray(parts), parts[1:].view(dtype).reshape(80, 80)
    x = xp.asarray(_strided(cupy, memory, dtype, host.shape, host.strides, parts.itemsize)[1])
    jobs = [
        lambda library, a: a * 2 + a.T,
        lambda library, a: a[0, :1] * 2,
        lambda library, a: a[[3, 1]],
        lambda library, a: a @ a,
        lambda library, a: library.sum(a, axis=0),
        lambda library, a: library.concat(list(a)),
        lambda library, a: library.sort(a),
        lambda library, a: library.fft.fft(a),
        lambda library, a: library.linalg.svdvals(a),
    ]
    for job in jobs:
        np.testing.assert_allclose(xp.to_numpy(job(xp, x)), job(np, host), 1e-3, 1e-3)


def test_host_memory_that_is_not_whole_elements(device):
    records = np.zeros(5, [("z", "c16"), ("weight", "f8")])
    records["z"], records["weight"] = np.arange(5) + 1j, 99
    x = xp.asarray(records["z"], device=device)
    assert_same(x[[4, 1]] * 2, records["z"][[4, 1]] * 2)
    assert_same(xp.from_dlpack(Producer(x)), records["z"])
    with pytest.raises(BufferError):
        xp.from_dlpack(records["z"])


def test_bad_requests(device):
    x = xp.ones(2, device=device)
    for dl_device in [(8, 0), (2, 999)]:
        with pytest.raises(BufferError):
            x.__dlpack__(dl_device=dl_device)
    with pytest.raises(ValueError, match="stream"):
        x.__dlpack__(stream=-5)
    with pytest.raises(AttributeError, match="asarray"):
        xp.from_dlpack([1])
