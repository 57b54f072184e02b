"""``via_cupy`` shares memory with the function for as long as the function can reach it."""

from collections import namedtuple

import numpy as np
import pytest

import gparray as xp
from gparray._runtime import is_shared
from tests.extending.cases import X
from tests.support import assert_same, kernels_of

Pair = namedtuple("Pair", "low high")


def wrapped(function):
    """The function uses only what CuPy's arrays and NumPy's have in common."""
    return xp.via_cupy(function, cpu=function)


def address(x):
    return x.ctypes.data if isinstance(x, np.ndarray) else x.data.ptr


@pytest.fixture
def x(device):
    return xp.asarray(X, device=device, copy=True)


def test_nothing_is_copied_and_everything_fuses_afterwards(x):
    seen = []

    def doubled(given):
        result = given * 2
        seen.extend([address(given), address(result)])
        return result

    view = x[::-1, 1:]
    y = wrapped(doubled)(view)
    assert seen == [view._address, y._address]
    (kernel,), z = kernels_of(lambda: (y + view) * 2)
    assert not kernel.shared
    assert_same(z, X[::-1, 1:] * 6)


def test_writes_are_seen_but_not_by_earlier_results(x):
    x += 1
    earlier = x * 1
    assert wrapped(lambda a, out: a.__imul__(2) is out)(x, out=x) is True
    assert_same(x, (X + 1) * 2)
    assert_same(earlier, X + 1)


def test_queued_work_runs_before_the_function(stand_in):
    x = xp.asarray(X, device=stand_in, copy=True)
    x[0] = 7
    assert xp.via_cupy(lambda a: float(a[0, 0]))(x) == 7


def test_containers_are_searched_and_other_objects_pass(x):
    log = []

    def function(arrays, notes, *, named):
        notes.append("called")
        return {"pair": Pair(arrays[0].min(), [named["a"] + 1]), "text": "same"}

    result = wrapped(function)([x], log, named={"a": x})
    assert (log, result["text"]) == (["called"], "same")
    assert_same(result["pair"].low, X.min())
    assert_same(result["pair"].high[0], X + 1)


def test_a_view_of_an_argument_is_a_view(x):
    same, part = wrapped(lambda a: (a, a[1:, ::-1]))(x)
    assert same is x
    assert not is_shared(x)
    part[0] = 50
    assert_same(x[1], np.full(50, 50, "float32"))


def test_results_in_one_allocation_are_views_of_each_other(x):
    def function(a):
        whole = a + 0
        return whole[::-1], whole[2]

    flipped, row = wrapped(function)(x)
    earlier = flipped * 1
    row[...] = 50
    assert not is_shared(row)
    assert_same(flipped[3], np.full(50, 50, "float32"))
    assert_same(earlier, X[::-1] + 0)


@pytest.mark.parametrize("keep", [lambda a: a, lambda a: a[:], lambda a: a.T.T])
def test_what_the_function_keeps_stays_shared(x, keep):
    kept = []

    def function(a):
        result = a + 1
        kept.extend([keep(a), keep(result)])
        return result

    y = wrapped(function)(x)
    earlier = x + y
    for each in kept:
        each[...] = 3
    assert_same(earlier, 2 * X + 1)
    assert_same(x + y, np.full_like(X, 6))
    del each
    kept.clear()
    assert not is_shared(x)


def test_read_only_arrays_stay_unchanged(x):
    wrapped(lambda a: a.fill(0))(xp.broadcast_to(x[0], (4, 50)))
    assert_same(x, X)


def test_empty_arrays_pass_both_ways(x):
    assert wrapped(lambda a: a + 1)(x[:0]).shape == (0, 50)
    assert wrapped(lambda a: a.sum(axis=0))(xp.zeros((0, 2), device=x.device)).tolist() == [0, 0]


def test_an_error_passes_through_and_ends_the_sharing(x):
    with pytest.raises(IndexError):
        wrapped(lambda a: a[99])(x)
    assert not is_shared(x)


def test_bad_uses_are_refused():
    with pytest.raises(NotImplementedError, match=r"len runs only on a GPU.*cpu="):
        xp.via_cupy(len)(xp.ones(3, device="cpu"))
    with pytest.raises(TypeError, match="takes a function"):
        xp.via_cupy("sum")
    with pytest.raises(TypeError, match="cpu must be a function"):
        xp.via_cupy(len, cpu=True)


def test_cupys_library_and_raw_kernels(gpu, cupy):
    from cupyx.scipy import ndimage, sparse

    x = xp.asarray(X, device=gpu)
    blurred = xp.via_cupy(ndimage.gaussian_filter)(x + 1, sigma=2)
    assert_same(blurred, ndimage.gaussian_filter(cupy.asarray(X + 1), sigma=2).get())
    assert not is_shared(blurred)

    matrix = sparse.csr_matrix(cupy.asarray(X))
    assert_same(xp.via_cupy(matrix.dot)(x[0]) + 0, X @ X[0] + 0)

    code = 'extern "C" __global__ void add(float* x, float k) { x[threadIdx.x] += k; }'
    with cupy.cuda.Stream(non_blocking=True):
        xp.via_cupy(cupy.RawKernel(code, "add"))((1,), (x.size,), (x, np.float32(2)))
    assert_same(x, X + 2)
    assert not is_shared(x)
