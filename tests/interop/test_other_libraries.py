"""CuPy and PyTorch. PyTorch is too large to install for the tests, so its tests may skip."""

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import assert_same, each_dtype, grid


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_cupy_shares_memory_both_ways(cupy, gpu):
    theirs = cupy.arange(12.0).reshape(3, 4)
    ours = xp.asarray(theirs[::-1, ::-2])
    assert (ours.device, ours.strides) == (gpu, (-32, -16))
    ours += 100
    cupy.from_dlpack(ours)[0, 0] = -1
    assert theirs.get().tolist() == [[0, 101, 2, 103], [4, 105, 6, 107], [8, 109, 10, -1]]


def test_cupy_operands_never_move_to_the_host(cupy, gpu):
    theirs = cupy.ones(2)
    assert_same(theirs + xp.ones(2, device=gpu), [2, 2])
    assert xp.asarray([theirs, theirs]).device == gpu
    with pytest.raises(ValueError, match="different devices"):
        xp.ones(2, device="cpu") + theirs


def test_cuda_array_interface(cupy):
    theirs = cupy.arange(3)

    class Foreign:
        __cuda_array_interface__ = theirs.__cuda_array_interface__

    xp.asarray(Foreign())[0] = 9
    assert theirs.get().tolist() == [9, 1, 2]


def test_cupy_takes_an_array_through_the_cuda_array_interface(cupy, gpu):
    x, host = grid(gpu, 3, 4)
    x += 1
    earlier, theirs = x * 2, cupy.asarray(x[::-1, 1::2])
    theirs[0, 0] = -1
    later = x * 2
    x += 10
    theirs[0, 1] = -2
    host += 1
    assert_same(earlier, host * 2)
    host[2, 1] = -1
    assert_same(later, host * 2)
    assert theirs.get().tolist() == [[9, -2], [16, 18], [12, 14]]
    assert xp.broadcast_to(x, (2, 3, 4)).__cuda_array_interface__["data"][1]
    assert cupy.asarray(x[:0]).shape == (0, 4)
    assert not hasattr(x.astype(xp.bfloat16), "__cuda_array_interface__")


def test_cupys_current_stream_is_left_alone(cupy, gpu):
    x, host = grid(gpu, 20_000_000)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(50):
            x = x + 1
            xp.evaluate(x)
        assert cupy.cuda.get_current_stream() == stream
        doubled = cupy.from_dlpack(x) * 2
        back = xp.asarray(doubled) + 1
    assert_same(back, (host + 50) * 2 + 1)


def test_library_routines_keep_to_our_stream(cupy, gpu):
    x, host = grid(gpu, 4000, 4000, dtype=np.float64)
    with cupy.cuda.Stream(non_blocking=True):
        results = []
        for job in (lambda y: y @ y, xp.sort, xp.fft.fft, xp.linalg.svdvals, xp.sum, xp.concat):
            for _ in range(50):  # The device is still at this when the job starts.
                x += 1
                xp.evaluate(x)
            host += 50
            results.append((job, job(x[:9, :9] * 1), host[:9, :9].copy()))
    for job, got, given in results:
        want = xp.to_numpy(job(xp.asarray(given, device="cpu")))
        assert abs(xp.to_numpy(got) - want).max() < 1e-12 * abs(want).max()


@each_dtype(dtypes.ANY)
def test_torch_shares_memory_both_ways(dtype, torch, device):
    x, host = grid(device, 3, 4, dtype=dtype)
    tensor = torch.from_dlpack(x.T)
    assert (str(tensor.dtype), tensor.device.type) == (f"torch.{dtype}", device.type)
    back = xp.asarray(tensor, device=device, copy=False)
    back[1] = host[:, 1] = 0
    assert_same(x, host)


def test_torch_tensors_follow_the_device_rules(torch, device):
    tensor = torch.arange(4.0, device=device.type)
    assert xp.from_dlpack(tensor).device == device
    assert_same(xp.ones(4, device=device) + tensor, np.arange(4.0) + 1)
    with pytest.raises((BufferError, RuntimeError), match="detach"):
        xp.asarray(tensor.requires_grad_())


def test_torch_lazy_negation_is_not_lost(torch, device):
    negated = torch.tensor([1 + 2j], device=device.type).conj().imag
    with pytest.raises(BufferError, match="resolve_neg"):
        xp.asarray(negated)
