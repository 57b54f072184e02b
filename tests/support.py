"""Sample values, and comparisons that see NaN and the sign of zero."""

import itertools
import os
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pytest

import gparray as xp
from gparray._backends.registry import get_backend
from gparray._core import dtypes
from gparray._runtime.graph.nodes import graph_of

INF, NAN = float("inf"), float("nan")
ROOT = Path(__file__).parents[1]
# Two warps of one-byte packs, and a tail.
PACKED_LENGTH = 1043


def each_dtype(category, name="dtype"):
    chosen = [dtype for dtype in dtypes.ALL_DTYPES if dtype in category]
    return pytest.mark.parametrize(name, chosen, ids=str)


def each_line(text, name="line"):
    """A test for each piece of code between semicolons."""
    return pytest.mark.parametrize(name, [each.strip() for each in text.split(";")])


def builtin_kind(error):
    """The nearest built-in class of a caught error."""
    return next(each for each in error.type.__mro__ if each.__module__ == "builtins")


def run_python(code, **environment):
    """What a fresh interpreter prints."""
    inherited = {name: value for name, value in os.environ.items() if name != "GPARRAY_DEVICE"}
    done = subprocess.run(
        [sys.executable, "-c", code],
        env=inherited | environment,
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def host_copy_warning(device, match=None):
    """Expects the warning on a GPU, and none on the cpu device."""
    return nullcontext() if device == "cpu" else pytest.warns(xp.HostCopyWarning, match=match)


def grid(device, *shape, dtype=np.int64):
    """The same counting array on the device and in NumPy."""
    host = (np.arange(np.prod(shape, dtype=int)).reshape(shape)).astype(dtype)
    return xp.asarray(host, device=device, copy=True), host


def kernels_of(call):
    """The kernels behind a call and the evaluation of its result, or results, and the latter."""
    with xp.profile() as profile:
        result = call()
        xp.evaluate(*(result if isinstance(result, tuple) else [result]))
    return profile.kernels, result


def set_cap(monkeypatch, device, cap):
    """Sets the device's cap on retained memory, and what follows from it."""
    backend = get_backend(device)
    monkeypatch.setattr(backend, "retained_bytes", cap)
    forget_plans(device)


def forget_plans(device):
    """Also makes the runtime read the device's cap again."""
    graph_of(get_backend(device)).reset()


def _widened(values):
    values = xp.to_numpy(values) if isinstance(values, xp.Array) else np.asarray(values)
    with np.errstate(all="ignore"):
        return values.astype(np.float32) if values.dtype in dtypes.NARROW else values


def differs(got, want):
    """Where two NumPy arrays differ. NaN equals NaN, and -0 is not +0."""
    got, want = _widened(got), _widened(want)
    if "c" in (got.dtype.kind, want.dtype.kind):
        return differs(got.real, want.real) | differs(got.imag, want.imag)
    if got.dtype.kind != "f":
        return got != want
    same = (got == want) & (np.signbit(got) == np.signbit(want))
    return ~(same | (np.isnan(got) & np.isnan(want)))


@np.errstate(all="ignore")
def is_far(got, want, ulps):
    """As ``differs``, but finite values may be ``ulps`` apart: by modulus, if they are complex."""
    info = xp.finfo(got.dtype)
    got, want = _widened(got), _widened(want)
    wide = np.promote_types(want.dtype, np.float64)
    size = np.maximum(
        np.nan_to_num(abs(want.real), posinf=0), np.nan_to_num(abs(want.imag), posinf=0)
    )
    tolerance = ulps * info.eps * np.maximum(size.astype(np.float64), info.smallest_normal)
    far = np.zeros(got.shape, bool)
    for part in (np.real, np.imag):
        a, b = part(got.astype(wide)), part(want.astype(wide))
        is_near = (abs(a - b) <= tolerance) & ((a != 0) | (b != 0))
        far |= differs(a, b) & ~is_near
    return far


def assert_same(got, want, dtype=None, *, ulps=0):
    """``want`` is a NumPy array of the right dtype, or plain numbers."""
    got = xp.to_numpy(got)
    if dtype is None and isinstance(want, (np.ndarray, np.generic)):
        dtype = want.dtype
    assert dtype is None or got.dtype == dtype
    assert_same_values(got, _widened(want), ulps)


def assert_same_values(got, want, ulps=0):
    """Compares two NumPy arrays."""
    assert got.shape == want.shape
    wrong = is_far(got, want, ulps) if ulps else differs(got, want)
    assert not wrong.any(), (
        f"at {np.argwhere(wrong)[:4].tolist()}: {got[wrong][:4]}, not {want[wrong][:4]}"
    )


def edge_values(dtype):
    if dtype == dtypes.BOOL:
        return np.array([False, True])
    if dtype in dtypes.INTEGRAL:
        low, high = dtypes.INTEGER_RANGES[dtype]
        bits = 8 * dtype.itemsize
        values = {low, low + 1, high - 1, high, -7, -2, -1, 0, 1, 2, 3, 7, bits - 1, bits, bits + 1}
        return np.array(sorted(value for value in values if value >= low), dtype)
    info = xp.finfo(dtype)
    tiny = info.smallest_normal
    sizes = [0, tiny * info.eps, 0.5, 1, 2, info.max, INF]
    if dtype in dtypes.COMPLEX:
        parts = [*sizes, *(-float(size) for size in sizes), NAN]
        return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)
    sizes += [tiny * 0.75, tiny, 1 + info.eps, 1.5, 2.5, 3, 4, 88, 100]
    return np.array([*sizes, *(-float(size) for size in sizes), NAN]).astype(dtype)


def random_values(dtype, count, seed=0):
    generator = np.random.default_rng(seed)
    if dtype == dtypes.BOOL:
        return generator.random(count) < 0.5
    if dtype in dtypes.INTEGRAL:
        values = generator.integers(*dtypes.INTEGER_RANGES[dtype], count, dtype, endpoint=True)
        return values >> generator.integers(0, 8 * dtype.itemsize, count, dtype)
    parts = generator.standard_normal((2, count)) * 2.0 ** generator.integers(-6, 4, count)
    return (parts[0] + 1j * parts[1] if dtype in dtypes.COMPLEX else parts[0]).astype(dtype)


def sample_operands(*operand_dtypes):
    """Every combination of edge values, then enough random ones to fill whole packs."""
    edges = np.meshgrid(*map(edge_values, operand_dtypes))
    return [
        np.concatenate([edge.ravel(), random_values(dtype, PACKED_LENGTH, seed)])
        for seed, (edge, dtype) in enumerate(zip(edges, operand_dtypes))
    ]


@contextmanager
def without_queue(device):
    """Gives every statement on a GPU a kernel of its own, and launches it at once."""
    backend = get_backend(device)
    backend.flush()
    was_enabled, backend.queue.is_enabled = backend.queue.is_enabled, False
    forget_plans(device)
    try:
        yield
    finally:
        backend.queue.is_enabled = was_enabled
        forget_plans(device)
