"""The kernels that bin and select agree with NumPy, on a GPU and when built by the host compiler.

On the host, the real launching code runs against a stand-in for the little of CuPy that it uses.
"""

import ctypes
import math
import re
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gparray._backends.cpu.kernels import binning as on_cpu
from gparray._backends.cuda import card
from gparray._backends.cuda.libraries import bin_launch, binning, scatter_add, selection
from tests.backends.kernels.host_compiler import BLOCKS_PRELUDE, compile_library
from tests.backends.kernels.nvrtc_compiler import compile_source
from tests.support import INF, NAN, assert_same_values, edge_values, random_values

ATOMICS = Path(__file__).with_name("host_atomics.hpp").read_text()
SIZES = {
    "MultiProcessorCount": 2,
    "MaxThreadsPerMultiProcessor": 2048,
    "MaxSharedMemoryPerBlock": 49152,
    "MaxSharedMemoryPerBlockOptin": 0,
}
GUARD = 0xA5


class HostArray(np.ndarray):
    device = SimpleNamespace(id=0)
    data = property(lambda self: SimpleNamespace(ptr=self.ctypes.data))


class HostKernel:
    def __init__(self, folder, source, name, options):
        compile_source(source, "compute_90")
        count = len(re.search(rf"{name}\((.*?)\)", source, re.DOTALL)[1].split(","))
        entry = f"""
struct Word {{
  long long bits;
  template <class T> operator T() const {{ return gp::bit_cast<T>(bits); }}
}};
extern "C" __attribute__((visibility("default")))
void entry(int blocks, int threads, Word* words, unsigned long long* shared) {{
  memory = shared;
  run_grid(blocks, 1, threads, [&] {{ {name}({", ".join(f"words[{k}]" for k in range(count))}); }});
}}"""
        code = source.replace("extern __shared__ __align__(16) gp::uint64 memory[];", "")
        path = folder / f"{len(list(folder.iterdir()))}.so"
        self._library = compile_library(BLOCKS_PRELUDE + ATOMICS + code + entry, str(path))
        self._count = count

    def __call__(self, grid, block, arguments, shared_mem=0):
        assert len(arguments) == self._count and {*map(type, arguments)} <= {int, float}
        assert shared_mem <= SIZES["MaxSharedMemoryPerBlock"]
        words = b"".join(np.asarray(each).tobytes() for each in arguments)
        shared = np.full(shared_mem + 4096, GUARD, np.uint8)
        self._library.entry(*grid, *block, words, ctypes.c_void_p(shared.ctypes.data))
        assert (shared[shared_mem:] == GUARD).all()


def forget_kernels():
    kernels = bin_launch._kernel, selection._select_kernel, selection._partition_kernel
    for cached in (*kernels, card.read_card):
        cached.cache_clear()


@pytest.fixture(scope="module", params=["host", "cuda"])
def run(request, tmp_path_factory):
    """Calls a routine on NumPy's arrays."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "cuda":
            request.getfixturevalue("gpu")
            upload, download = binning.cupy.asarray, binning.cupy.asnumpy
        else:
            upload, download = lambda x: np.ascontiguousarray(x).view(HostArray), np.asarray
            stand_in = SimpleNamespace(
                zeros=lambda shape, dtype: upload(np.zeros(shape, dtype)),
                empty=lambda shape, dtype: upload(np.full(shape, 77, dtype)),
                full=lambda *given: upload(np.full(*given)),
                asarray=upload,
                asnumpy=download,
                RawKernel=partial(HostKernel, tmp_path_factory.mktemp("kernels")),
                cuda=SimpleNamespace(Device=lambda _: SimpleNamespace(attributes=SIZES)),
            )
            for module in (bin_launch, binning, card, scatter_add, selection):
                patch.setattr(module, "cupy", stand_in)
        forget_kernels()
        yield lambda routine, *given: download(
            routine(*(upload(x) if isinstance(x, np.ndarray) else x for x in given))
        )
        forget_kernels()


@pytest.fixture(params=["atomics", "bands"])
def many_bins(request, monkeypatch):
    """Sums floats for many bins in one of the two ways, whatever the keys are like."""
    if request.param == "bands":
        monkeypatch.setattr(scatter_add, "_BANDED_KEYS", 0)
        monkeypatch.setattr(scatter_add, "_BAND_IMBALANCE", INF)
    monkeypatch.delattr(
        scatter_add, "_sum_many_floats" if request.param == "bands" else "_sum_by_bands"
    )


def key_patterns(size):
    """Keys and their number of bins: few, many, all equal, all different, and a few popular."""
    draw = np.random.default_rng(size).integers
    for bins in (1, 3, 700, 70_000):
        yield draw(-bins, bins, size), bins
    yield np.full(size, 69_999), 70_000
    yield np.random.default_rng(0).permutation(size), size
    yield np.where(draw(0, 2, size), draw(0, 3, size), draw(0, 70_000, size)), 70_000


def exact_sums(keys, values, bins):
    groups = {}
    for key, value in zip((keys % bins).tolist(), values.tolist()):
        groups.setdefault(key, []).append(value)
    sums = np.zeros(bins)
    sums[list(groups)] = list(map(math.fsum, groups.values()))
    return sums[:, None]


@pytest.mark.parametrize("size", [1, 5000, 40_001])
def test_counts_and_integer_sums(size, run):
    values = random_values(np.dtype(np.int64), size)[:, None]
    for keys, bins in key_patterns(size):
        assert_same_values(run(binning.count, keys, bins, 0), on_cpu.count(keys, bins, 0))
        got = run(scatter_add.scatter_add, keys, values, bins, 0.0)
        assert_same_values(got, on_cpu.scatter_add(keys, values, bins, 0))
    keys = keys % 9 - 4
    assert_same_values(run(binning.count, keys, 9, -4), np.bincount(keys + 4, minlength=9))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("size", [1, 5000, 40_001])
def test_sums_of_floats_are_correctly_rounded(dtype, size, run, many_bins):
    random = np.random.default_rng(1)
    signs, sizes = random.choice([-1, 1], size), 10 ** random.uniform(-15, 15, size)
    values = (signs * sizes).astype(dtype)
    for keys, bins in key_patterns(size):
        got = run(scatter_add.scatter_add, keys, values[:, None], bins, 0.0)
        assert_same_values(got, exact_sums(keys, values, bins))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("bins", "repeats"), [(20, 1), (20, 1024), (70_000, 1), (70_000, 1024)])
def test_special_sums(dtype, bins, repeats, run, many_bins):
    info, once = np.finfo(dtype), repeats == 1
    tiny, huge = float(info.smallest_subnormal), float(info.max)
    cases = [
        ([], -0.0),
        ([-0.0, -0.0], -0.0),
        ([-0.0, 0.0], 0.0),
        ([-1, 1], 0.0),
        ([1e30, 1, -1e30], repeats),
        ([tiny, 2 * tiny], 3 * tiny * repeats),
        ([huge, huge, -huge], huge * repeats),
        ([huge, tiny], huge * repeats),
        ([-huge, -huge], -2 * huge * repeats),
        ([1, 2**-53], repeats),  # A tie, which goes to the even neighbour,
        ([1, 2**-53, 2**-99], (1 + 2**-52) * repeats),  # and just more than one.
        ([1, INF], INF),
        ([-INF, huge, -INF], -INF),
        ([INF, -INF], NAN),
        ([1, NAN], NAN),
        ([-NAN], NAN),
    ]
    keys = np.repeat(np.arange(len(cases)), [len(values) for values, _ in cases])
    values = np.concatenate([np.array(values, dtype) for values, _ in cases])
    keys, values = (x if once else np.tile(x, repeats) for x in (keys, values))
    got = run(scatter_add.scatter_add, keys, values[:, None], bins, -0.0)
    assert_same_values(got[: len(cases), 0], np.array([total for _, total in cases]))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("spread", [0, 8, 9, 50, 104, 105, 107, 108, 200])
def test_many_bins_with_one_scale_or_their_own(dtype, spread, run, many_bins):
    """Half of the bins hold values that are 2^spread times as large as those of the others."""
    random = np.random.default_rng(spread)
    keys = random.integers(0, 9000, 30_000)
    values = random.choice([-1, 1], len(keys)) * random.uniform(1, 1.99, len(keys))
    values = np.ldexp(values, keys % 2 * spread - 100).astype(dtype)
    got = run(scatter_add.scatter_add, keys, values[:, None], 70_000, 0.0)
    assert_same_values(got, exact_sums(keys, values, 70_000))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("bins", [8192, 70_000])
def test_signs_of_zero_in_many_bins(dtype, bins, run, many_bins):
    tiny = np.finfo(dtype).smallest_subnormal
    keys = np.random.default_rng(0).permutation(bins)[:4000].repeat(2)
    mixed = [[-0.0, -0.0], [0.0, -0.0], [3, -3], [1e-5, -1e-5], [-1, -0.0]]
    for pairs in (mixed, mixed[:1], mixed[:2], [[tiny, -tiny], [tiny, tiny]]):
        values = np.resize(np.array(pairs, dtype), (len(keys), 1))
        got = run(scatter_add.scatter_add, keys, values, bins, -0.0)
        assert_same_values(got, on_cpu.scatter_add(keys, values, bins, -0.0))


def test_more_keys_than_a_limb_has_room_for(run, many_bins, monkeypatch):
    monkeypatch.setattr(scatter_add, "_MOST_KEYS", 400)
    keys, values = np.arange(1000) % 7, np.arange(1000, dtype=np.float32)[:, None]
    got = run(scatter_add.scatter_add, keys, values, 70_000, -0.0)
    assert_same_values(got, on_cpu.scatter_add(keys, values, 70_000, -0.0))


@pytest.mark.parametrize(("crowded", "unused"), [(0, "_sum_many_floats"), (9, "_sum_by_bands")])
def test_only_keys_that_spread_over_the_bins_are_grouped(crowded, unused, run, monkeypatch):
    """``crowded`` tenths of the keys are equal."""
    monkeypatch.setattr(scatter_add, "_BANDED_KEYS", 1000)
    monkeypatch.setattr(scatter_add, "_BAND_IMBALANCE", 1.5)  # The stand-in has two processors.
    monkeypatch.delattr(scatter_add, unused)
    random = np.random.default_rng(7)
    keys, values = random.integers(0, 70_001, 30_000), random.standard_normal(30_000)
    keys[: crowded * 3000] = 5
    got = run(scatter_add.scatter_add, keys, values[:, None], 70_001, 0.0)
    assert_same_values(got, exact_sums(keys, values, 70_001))


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
def test_rows(dtype, run):
    random = np.random.default_rng(2)
    for size, width, bins in [(10, 3, 4), (3000, 7, 120), (500, 99, 120)]:
        keys = random.integers(-bins, bins, size, np.int8)
        rows = random.integers(-99, 99, (size, width)).astype(dtype)
        got = run(scatter_add.scatter_add, keys, rows, bins, 0.0)
        assert_same_values(got, on_cpu.scatter_add(keys, rows, bins, 0))


@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.float32, np.float64])
def test_extremes(dtype, run):
    values = np.random.default_rng(3).choice(edge_values(np.dtype(dtype)), (9000, 1))
    for keys, bins in key_patterns(len(values)):
        for is_max in (True, False):
            got = run(binning.scatter_extreme, keys, values, bins, is_max)
            assert_same_values(got, on_cpu.scatter_extreme(keys, values, bins, is_max))


@pytest.mark.parametrize(
    ("dtype", "edge_dtype"), [("f4", "f4"), ("f8", "f8"), ("i2", "f8"), ("i8", "i8")]
)
def test_histogram(dtype, edge_dtype, run):
    spacings = [np.linspace(-50, 70, n) for n in (2, 257, 70_000)]
    spacings += [np.geomspace(1, 90, 30), [0, 0, 3, 3, 3, 9, 9], [5, 5]]
    if edge_dtype != "i8":
        spacings += [[-INF, 0, 1e-44, 3e-44, INF], [0, 1e-44]]
    x = np.random.default_rng(4).normal(0, 40, 40_001).astype(dtype)
    for edges in (np.array(each).astype(edge_dtype) for each in spacings):
        on_edges = edges[np.isfinite(edges)].astype(dtype)
        values = np.concatenate([x, on_edges, edge_values(x.dtype)])
        assert_same_values(run(binning.histogram, values, edges), np.histogram(values, edges)[0])


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64])
def test_select(dtype, run):
    random = np.random.default_rng(5)
    for count, length, wanted in [(1, 1, 1), (3, 3000, 7), (1, 70_001, 5), (2, 33_000, 3)]:
        rows = random_values(np.dtype(dtype), count * length).reshape(count, length)
        rows[:, ::7] = random.choice(edge_values(rows.dtype), rows[:, ::7].shape)
        ranks = random.integers(0, length, (count, wanted))
        ranks[0, :3] = [length - 1, 0, 0][:wanted]
        got, want = run(selection.select, rows, ranks), np.take_along_axis(np.sort(rows), ranks, 1)
        assert np.array_equal(got, want, equal_nan=True)


@pytest.mark.parametrize("dtype", [np.int64, np.float32])
def test_partition_is_stable(dtype, run):
    random = np.random.default_rng(6)
    values = edge_values(np.dtype(dtype))
    for shape, rank in [((1, 1), 0), ((3, 2500), 1200), ((1, 17_000), 16_999)]:
        rows = random.choice(values[values != 0], shape)
        places = np.unique(rows, return_inverse=True)[1]
        order = np.argsort(np.sign(places - np.sort(places)[:, [rank]]), stable=True)
        assert_same_values(run(selection.partition, rows, rank, True), order)
        got = run(selection.partition, rows, rank, False)
        assert_same_values(got, np.take_along_axis(rows, order, 1))
