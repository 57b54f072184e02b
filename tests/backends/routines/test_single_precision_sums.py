"""Long float32 sums and variances do little in double, and keep their accuracy and range."""

import math
import re

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda import limits
from tests.backends.kernels import host_compiler
from tests.backends.kernels.nvrtc_compiler import compile_batch
from tests.backends.kernels.recording import batches, record
from tests.support import INF, NAN, assert_same, assert_same_values

# The shape, and the axis to reduce.
LAYOUTS = {"whole": ((2**15,), 0), "rows": ((4, 2**13), 1), "columns": ((2**12, 8), 0)}
each_layout = pytest.mark.parametrize("layout", LAYOUTS)


def loops_of(ptx):
    """The text from each label to a later branch back to it."""
    for label in re.finditer(r"^(\$\w+):", ptx, re.MULTILINE):
        if (end := ptx.rfind(f"{label[1]};")) > label.end():
            yield ptx[label.end() : end]


@each_layout
@pytest.mark.parametrize("name", ["sum", "var"])
def test_the_main_loop_has_under_one_double_instruction_for_four_elements(name, layout):
    shape, axis = LAYOUTS[layout]
    x = xp.asarray(np.ones(shape, np.float32), device="cpu")
    (batch,) = batches(record(lambda _: getattr(xp, name)(x, axis)), 1)
    ptx = compile_batch(*batch, "compute_90")
    loop = max(loops_of(ptx), key=lambda text: text.count("ld.global.v4"))
    elements = 4 * loop.count("ld.global.v4")
    assert elements == 4 * limits.REDUCE_PACKS
    assert len(re.findall(r"^\s*\S*\.f64\S*", loop, re.MULTILINE)) < elements / 4
    assert ".local" not in ptx


def samples(shape, axis):
    noise, ramp = np.random.default_rng(0).standard_normal(shape), np.indices(shape)[axis]

    def ending(*last):
        return np.where(
            ramp == shape[axis] // 2, last[0], np.where(ramp == 5, last[-1], abs(noise))
        )

    yield abs(noise)
    yield np.full(shape, 0.1)
    yield 1e4 + noise
    yield 1e6 + ramp + noise
    yield 1 + (noise > 3) * 2.0**-23
    yield np.where(ramp == 0, 1e6, noise)
    yield np.where(ramp < shape[axis] // 9, 1e6, noise)
    yield np.full(shape, -0.0)
    for scale in (1e-42, 1e-25, 1e-15, 1e12, 1e25, 5e37):
        yield abs(noise) * scale
    yield np.where(ramp < shape[axis] // 2, 3e38, -3e38)
    yield from (ending(*last) for last in ([1e30], [INF], [INF, -INF], [NAN], [NAN, INF]))


def exact_results(x, axis):
    with np.errstate(all="ignore"):
        x = x.astype(np.float64)
        means = np.apply_along_axis(
            lambda line: math.fsum(line) if np.isfinite(line).all() else line.sum(), axis, x
        )
        means = np.where(np.signbit(x).all(axis), -0.0, means) / x.shape[axis]
        return {"mean": means.astype(np.float32), "std": x.std(axis).astype(np.float32)}


@each_layout
def test_accuracy_and_range_on_the_host(layout, tmp_path):
    shape, axis = LAYOUTS[layout]
    runs = []
    for values in samples(shape, axis):
        host = values.astype(np.float32)
        x = xp.asarray(host, device="cpu")
        for name, want in exact_results(host, axis).items():
            (run,) = record(lambda _: getattr(xp, name)(x, axis))  # noqa: B023
            runs.append((run, want))
    entries = host_compiler.build([run for run, _ in runs], tmp_path)
    for run, want in runs:
        host_compiler.execute(run, entries)
        assert_same_values(run.memories[-1].view(np.float32), want.ravel(), ulps=2)


@each_layout
def test_accuracy_and_range(layout, device):
    shape, axis = LAYOUTS[layout]
    for values in samples(shape, axis):
        host = values.astype(np.float32)
        x = xp.asarray(host, device=device)
        for name, want in exact_results(host, axis).items():
            assert_same(getattr(xp, name)(x, axis), want, ulps=2)


def test_a_refused_batch_is_updated_in_place_only_once(tmp_path):
    def call(device):
        x = xp.asarray(
            np.where(np.arange(2**15) % 5000, 1, 2.0**100).astype("f"), device=device, copy=True
        )
        x *= 2
        xp.evaluate(x, xp.sum(x))

    run = record(call)[-1]
    assert run.launch.variant.program.full_outputs and run.memories[0] is run.memories[1]
    host_compiler.replay(run, host_compiler.build([run], tmp_path))


def test_the_number_of_threads_follows_the_card():
    assert limits.reduce_threads(132, 2048) == 2**19
    assert limits.reduce_threads(40, 1024) == 2**16
