"""Dask and xarray over gparray arrays. The cluster has two workers, on the loopback address."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import time
import warnings
from functools import partial
from unittest import mock

import dask
import dask.array as da
import numpy as np
import pytest
import xarray
from dask.base import tokenize
from distributed import Client, LocalCluster, Worker, futures_of

import gparray as xp
from gparray._backends.registry import get_backend
from gparray._core import dtypes
from gparray._functions.arguments import host_copies
from gparray._interop import host_fallback, pickling
from tests.support import ROOT, each_dtype, each_line, edge_values, host_copy_warning

pytestmark = pytest.mark.xdist_group("dask")
HOST = np.random.default_rng(0).random((12, 10))
ON_DASK = """
x * 2 + np.exp(x); da.where(x > 0.5, x, 0); x.astype("f4"); x.sum(); x.mean(axis=1); x.std();
x.max(); x.min(axis=0); (x > 0.5).any(); x.argmin(axis=0); x.cumsum(axis=0); da.nanmean(x);
x @ x.T; x.dot(x.T); x.T @ x[:, 0]; da.einsum("ij,kj", x, x); x[2:9, ::-2]; x[3, 4]; x[[1, 7, 2]];
x[x > 0.5]; x.rechunk((5, 3)); x.reshape(-1); da.concatenate([x, x]); da.zeros_like(x); x + v;
v - x; v < x; v @ x.T; np.maximum(x, v); x + np.ones(10); x - x.mean(axis=0);
x.map_overlap(lambda block: block * 2, depth=1, boundary="reflect");
da.searchsorted(da.from_array(np.sort(v), chunks=4), x); da.gradient(x, axis=0); x.argmax();
da.topk(x, 2); da.isin(x, v); assigned(x, 0, 9); assigned(x, x < 0.5, 0); assigned(x, [1, 7], v);
assigned(x, np.s_[2:9, ::2], x[:7, 1::2]); assigned(x, np.s_[3, 4:6], [1, 2])
"""
ON_XARRAY = """
x * 2 + x; np.exp(x); x > 0.5; x.sum(); x.mean("s"); x.std("t"); x.var(ddof=1); x.max("t");
x.median("t"); x.cumsum("t"); x.argmax("t"); (x > 0.5).any(); x.count(); x - x.mean("t");
x.sel(t=3); x.isel(t=[1, 3]); x.where(x > 0.5).mean("t"); x.diff("t"); x.dot(x); x.shift(t=1);
x.weighted(x).mean("t"); x.groupby(x.t % 2).mean(); x.coarsen(t=2).mean();
x.rolling(t=3).mean(); x.rolling(t=2, center=True, min_periods=1).max(); x.rolling(s=4).std();
x.differentiate("t"); x.integrate("t"); x.quantile([0.2, 0.5], "t"); x.quantile(0.3, skipna=False);
chunks.where(chunks > 0.5); chunks.where(chunks > 0.5, 0); chunks.where(chunks > 0.5).fillna(1);
chunks.rolling(t=3).mean(); chunks.differentiate("t"); chunks.quantile(0.5, "s")
"""
SETTINGS = {
    # Spilling then depends on the chunks' sizes alone, and not on the size of the process.
    **{f"distributed.worker.memory.{name}": False for name in ("spill", "pause", "terminate")},
    "distributed.worker.memory.target": 0.5,
}


def forbid_host_copies():
    """On the cpu device they would not warn. Gives the patches, which have been started."""
    refusal = AssertionError("an array was handed to NumPy")
    patches = [
        mock.patch.object(host_copies, "array_protocol", side_effect=refusal),
        mock.patch.object(host_fallback, "run", side_effect=refusal),
    ]
    for patch in patches:
        patch.start()
    return patches


@pytest.fixture
def no_host_copies():
    patches = forbid_host_copies()
    yield
    for patch in patches:
        patch.stop()


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with (
        warnings.catch_warnings(action="ignore", category=ResourceWarning),
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            memory_limit=2**22,
            local_directory=tmp_path_factory.mktemp("workers"),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        client.run(lambda: bool(forbid_host_copies()))
        yield client


def assert_right(got, want, device):
    assert (type(got), got.device) == (xp.Array, device)
    np.testing.assert_allclose(xp.to_numpy(got), want, 1e-6, 1e-12, strict=True)


def assigned(x, key, value):
    x[key] = value
    return x


@each_line(ON_DASK)
def test_chunks_stay_ours(line, client, device, no_host_copies):
    def build(move):
        x = da.from_array(move(HOST), chunks=(4, 5))
        return eval(line, {"np": np, "da": da, "assigned": assigned, "x": x, "v": move(HOST[0])})

    got = build(partial(xp.asarray, device=device, copy=True)).compute(scheduler=client)
    assert_right(got, build(np.asarray).compute(scheduler="sync"), device)


@pytest.mark.parametrize("method", ["linear", "nearest"])
def test_percentiles(method, client, device, as_default, no_host_copies):
    def build(vector):
        return da.percentile(da.from_array(vector, chunks=50), [10, 50], method)

    got = build(xp.asarray(HOST.ravel(), device=device, copy=True))
    want = build(HOST.ravel()).compute(scheduler="sync")
    # Dask makes some arrays on the default device, and the workers have their own.
    is_workers_default = device == client.submit(lambda: xp.empty(0).device).result()
    assert_right(got.compute(scheduler=client if is_workers_default else "sync"), want, device)


def test_the_work_in_a_task_fuses(client, device):
    def count_kernels(block):
        with xp.profile() as profile:
            xp.evaluate(xp.sum(np.exp(block * 2) + 1))
        return len(profile.kernels)

    block = xp.asarray(HOST, device=device, copy=True)
    assert client.submit(count_kernels, block).result() == 1


def noise(device, count, delay=0.0):
    def chunk(seed):
        time.sleep(delay)
        return xp.random.default_rng(seed).random(2**17, device=device)

    meta = xp.empty(0, device=device)
    chunks = [da.from_delayed(dask.delayed(chunk)(n), (2**17,), meta=meta) for n in range(count)]
    host = [xp.to_numpy(xp.random.default_rng(n).random(2**17, device="cpu")) for n in range(count)]
    return da.stack(chunks), np.array(host)


def test_chunks_spill_and_come_back(client, device):
    x, host = noise(device, 12)
    x = client.persist(x)
    assert not any(future.exception() for future in futures_of(x))
    spilled = client.run(lambda dask_worker: len(dask_worker.data.slow))
    assert sum(spilled.values()) >= 6
    assert_right((x * 2).compute(scheduler=client), host * 2, device)


def test_a_job_outlives_a_worker(client, device):
    x, host = noise(device, 24, delay=0.2)
    address, process = next(iter(client.run(os.getpid).items()))
    future = client.compute((x - x.mean(axis=0)).std(axis=1))
    while not client.has_what()[address]:
        time.sleep(0.01)
    assert not future.done()
    os.kill(process, signal.SIGKILL)
    assert_right(future.result(timeout=120), (host - host.mean(axis=0)).std(axis=1), device)
    client.wait_for_workers(2, timeout=60)
    assert process not in client.run(os.getpid).values()
    client.run(lambda: bool(forbid_host_copies()))


SCHEDULER = """
import asyncio, distributed

async def serve():
    options = {"host": "127.0.0.1", "port": 0, "dashboard_address": "127.0.0.1:0"}
    async with distributed.Scheduler(**options) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()

asyncio.run(serve())
"""


@pytest.fixture
def compute_remotely(tmp_path):
    """Computes on a worker in this process, by way of a scheduler whose process sees no GPU."""
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "GPARRAY_DEVICE": "cpu"}
    command = [sys.executable, "-c", SCHEDULER]

    async def compute(address, collection):
        options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "nthreads": 1}
        async with (
            Worker(address, local_directory=str(tmp_path), memory_limit=0, **options),
            Client(address, asynchronous=True, set_as_default=False) as client,
        ):
            return await asyncio.wait_for(client.compute(collection).result(), 120)

    with (
        warnings.catch_warnings(action="ignore", category=ResourceWarning),
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            address = process.stdout.readline().strip()
            yield lambda collection: asyncio.run(compute(address, collection))
        finally:
            process.kill()


def shifted(x):
    """Its graph holds a matrix, a row and a scalar."""
    return da.from_array(x, chunks=(4, 5)) - x[0] + xp.max(x)


def test_a_scheduler_without_a_gpu_passes_on_the_name_of_the_device(compute_remotely):
    """This process stands in for a machine with a GPU: it computes on cpu, but names a card."""
    with (
        mock.patch.object(pickling, "stored_device", return_value="cuda:63"),
        mock.patch.object(pickling, "get_backend", return_value=get_backend("cpu")),
        mock.patch.object(pickling, "_from_format_1", wraps=pickling._from_format_1) as load,
    ):
        collection = shifted(xp.asarray(HOST, device="cpu", copy=True))
        load.reset_mock()
        assert_right(compute_remotely(collection), HOST - HOST[0] + HOST.max(), "cpu")
    assert {call.args[0] for call in load.mock_calls} == {"cuda:63"}
    assert {call.args[2] for call in load.mock_calls} >= {(12, 10), (10,), ()}


def test_workers_keep_the_device_though_the_scheduler_has_no_gpu(
    device, compute_remotely, no_host_copies
):
    collection = shifted(xp.asarray(HOST, device=device, copy=True))
    assert_right(compute_remotely(collection), HOST - HOST[0] + HOST.max(), device)


def test_a_token_moves_no_array(device):
    x, backend = xp.asarray(HOST, device=device, copy=True), get_backend(device)
    with (
        mock.patch.object(backend, "download") as download,
        mock.patch.object(backend, "upload") as upload,
    ):
        assert da.from_array(x, chunks=4).name == da.from_array(x + 0, chunks=4).name
    assert not (download.called or upload.called)


@each_dtype(dtypes.ANY)
def test_a_token_follows_the_elements(dtype, device):
    host = np.tile(edge_values(dtype), (2, 1))
    x = xp.asarray(host, device=device, copy=True)
    token = tokenize(x, ensure_deterministic=True)
    assert tokenize(xp.asarray(host, device=device, copy=True)) == token
    x[1, 0] = x[1, 1]
    assert tokenize(x) != token


def test_arrays_that_differ_have_different_tokens(device):
    lists = [[0.0, 1], [1.0, 0], [-0.0, 1], [[0.0, 1]], [0.0, 0], [0.0], 0.0, [], [0], [1j], [2j]]
    arrays = [xp.asarray(each, device=device) for each in lists]
    square = xp.asarray([[1, 2], [3, 4]], device=device)
    arrays += [square, square.T, square[::-1], square[0], square[1], square[:, 0]]
    assert len(set(map(tokenize, arrays))) == len(arrays)


def test_the_streaming_example(device):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/dask_stream.py"],
        env=os.environ | {"GPARRAY_DEVICE": str(device)},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
    size, covariance = re.search(r"(?s)([\d.]+) GiB.*columns: ([\d.]+)", done.stdout).groups()
    assert "100% Completed" in done.stdout and f"on {device}" in done.stdout
    assert abs(float(covariance) - 0.25) < 0.01
    assert device == "cpu" or float(size) * 2**30 > xp.memory_info(device).total


@each_line(ON_XARRAY)
def test_xarray(line, device, as_default, no_host_copies):
    def run(data):
        x = xarray.DataArray(data, dims=("t", "s"), coords={"t": np.arange(12)})
        result = eval(line, {"np": np, "x": x, "chunks": x.chunk(t=4)})
        return result.compute(scheduler="sync").data

    assert_right(run(xp.asarray(HOST, device=device, copy=True)), run(HOST), device)


def test_xarray_interpolates_on_the_host(device, as_default):
    x = xarray.DataArray(xp.asarray([1.0, 3, 7], device=device), coords={"t": [0, 1, 2]})
    with host_copy_warning(device):
        assert x.interp(t=[0.5, 1.5]).data.tolist() == [2, 5]


def test_xarray_assigns_through_two_lists_pointwise(device):
    """The docs give this difference from xarray over NumPy, and the way around it."""
    ours = xarray.DataArray(xp.zeros((3, 3), device=device))
    theirs = xarray.DataArray(np.zeros((3, 3)))
    ours[[0, 2], [1, 2]] = theirs[[0, 2], [1, 2]] = 1
    assert ours.data.tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 1]]
    ours.data[np.ix_([0, 2], [1, 2])] = 1
    assert ours.data.tolist() == theirs.data.tolist() == [[0, 1, 1], [0, 0, 0], [0, 1, 1]]
