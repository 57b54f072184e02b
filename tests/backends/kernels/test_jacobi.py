"""The kernel for small symmetric matrices: built by the host compiler, and on a GPU."""

import ctypes
from itertools import islice

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.jacobi import KERNEL_NAME, jacobi_source
from gparray._backends.cuda.codegen.source import dtype_name
from gparray._core import dtypes
from tests.backends.kernels.host_compiler import BLOCKS_PRELUDE, compile_library
from tests.backends.kernels.nvrtc_compiler import compile_source
from tests.support import each_dtype

each_precision = each_dtype({dtypes.FLOAT32, dtypes.FLOAT64})


def matrices(size):
    generator = np.random.default_rng(size)
    square = generator.standard_normal((size, size))
    basis, grades = np.linalg.qr(square).Q, np.geomspace(1, 1e-20, size)
    yield square + square.T
    yield np.zeros((size, size))
    yield np.ones((size, size))
    yield 1 - np.eye(size)[::-1]
    yield np.diag(generator.integers(0, 3, size))
    yield square[:, :2] @ square[:, :2].T
    yield basis * grades @ basis.T
    yield basis * (np.arange(size) % 2 - 0.5) @ basis.T
    yield (square + square.T) * np.outer(grades, grades)


def assert_decomposes(decompose, dtype, sizes, kinds=None):
    for size in sizes:
        for matrix in islice(matrices(size), kinds):
            lower = np.tril(matrix).astype(dtype)
            whole = (lower + np.tril(lower, -1).T).astype(np.float64)
            values, vectors, alone = decompose(lower)
            want, tolerance = np.linalg.eigvalsh(whole), max(np.finfo(dtype).eps * 2, 1e-13)
            scale = tolerance * abs(want).max()
            assert abs(values - want).max() <= scale
            assert (values == alone).all()
            assert (np.diff(values) >= 0).all()
            vectors = vectors.astype(np.float64)
            assert abs(whole @ vectors - vectors * values).max() <= scale
            assert abs(vectors.T @ vectors - np.eye(size)).max() <= tolerance


@each_precision
def test_on_the_host(dtype, tmp_path):
    element, side = dtype_name(dtype), limits.JACOBI_SIDE
    entry = f"""
gp::Jacobi<{side}> state[1];
extern "C" __attribute__((visibility("default")))
void entry({element}* matrix, {element}* values, {element}* vectors, int n) {{
  run_grid(1, 1, {limits.JACOBI_THREADS}, [&] {{ {KERNEL_NAME}(matrix, values, vectors, n); }});
}}"""
    code = jacobi_source(dtype).replace("extern __shared__", "extern")
    library = compile_library(BLOCKS_PRELUDE + code + entry, str(tmp_path / "a.so"))

    def decompose(matrix):
        results = [np.full(each.shape, np.nan, dtype) for each in (matrix[0], matrix, matrix[0])]
        given, values, vectors, alone = (ctypes.c_void_p(x.ctypes.data) for x in (matrix, *results))
        library.entry(given, values, vectors, len(matrix))
        library.entry(given, alone, None, len(matrix))
        return results[0], results[1].T, results[2]

    assert_decomposes(decompose, dtype, (1, 2, 3, 8, 11))
    assert_decomposes(decompose, dtype, [side], kinds=1)
    assert ".ftz" not in compile_source(jacobi_source(dtype), "sm_90")


@each_precision
@pytest.mark.parametrize("first", range(1, 5))
def test_on_a_gpu(dtype, first, gpu):
    def decompose(matrix):
        x = xp.asarray(matrix, device=gpu)
        return map(xp.to_numpy, (*xp.linalg.eigh(x), xp.linalg.eigvalsh(x)))

    assert_decomposes(decompose, dtype, range(first, limits.JACOBI_SIDE + 1, 4))


@each_precision
def test_the_next_size_goes_to_the_library(dtype, gpu):
    matrix = next(matrices(limits.JACOBI_SIDE + 1)).astype(dtype)
    got, want = xp.linalg.eigvalsh(xp.asarray(matrix, device=gpu)), np.linalg.eigvalsh(matrix)
    # cuSOLVER works in the matrix's own precision.
    assert abs(xp.to_numpy(got) - want).max() <= len(want) * np.finfo(dtype).eps * abs(want).max()
