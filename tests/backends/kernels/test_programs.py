"""Programs of several steps and outputs, on both devices and through the host compiler."""

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._core.loop import LoopSpec
from gparray._core.loop_nest import LoopNest
from gparray._core.program import Input, ProgramBuilder
from gparray._core.shapes import with_extent
from gparray._core.strides import broadcast_strides
from tests.backends.kernels import host_compiler
from tests.backends.kernels.recording import record
from tests.support import assert_same, each_dtype, random_values

SHAPE = (80, 112)


def cancelling_program(dtype):
    """``p = a * b`` and ``(p - a * b) + s < a``, beside ``p * s + b``."""
    builder = ProgramBuilder((Input("array", dtype), Input("scalar", dtype), Input("array", dtype)))
    a, s, b = range(3)
    product = builder.add("multiply", dtype, a, b)
    zero = builder.add("subtract", dtype, product, builder.add("multiply", dtype, a, b))
    flag = builder.add("less", dtypes.BOOL, builder.add("add", dtype, zero, s), a)
    total = builder.add("add", dtype, builder.add("multiply", dtype, product, s), b)
    return builder.finish(zero, flag, total)


def launch(program, shape, operands, scalars, **rules):
    strides = tuple(broadcast_strides(x.shape, x.strides, shape) for x in operands)
    nest = LoopNest.of(LoopSpec(shape, strides, (0,) * len(operands), **rules))
    buffers, backend = [x._storage.for_writing() for x in operands], operands[0]._backend
    offsets, data = [x._offset for x in operands], [each.tobytes() for each in scalars]
    with backend.made_current():
        backend.launcher(program)(nest, buffers, offsets, data)


def run(program, arrays, scalars):
    device = arrays[0].device
    outputs = [xp.empty(SHAPE, dtype=program.dtype_of(v), device=device) for v in program.outputs]
    launch(program, SHAPE, [*arrays, *outputs], scalars)
    return outputs


def check_cancelling_program(dtype, order, device):
    a = random_values(dtype, 80 * 112).reshape(SHAPE)
    b = random_values(dtype, 80 * 112, seed=1).reshape(SHAPE, order=order)
    s = dtype.type(3)
    arrays = [xp.asarray(each, device=device, copy=True) for each in (a, b)]
    zero, flag, total = run(cancelling_program(dtype), arrays, [s])
    with np.errstate(all="ignore"):
        assert_same(zero, a * b - a * b)
        assert_same(flag, (a * b - a * b) + s < a)
        assert_same(total, a * b * s + b)


DTYPES = dtypes.REAL_FLOATING | {dtypes.INT8, dtypes.INT32}


@each_dtype(DTYPES)
@pytest.mark.parametrize("order", "CF")
def test_each_step_rounds_or_wraps_in_its_own_dtype(dtype, order, device):
    check_cancelling_program(dtype, order, device)


def test_several_steps_through_the_host_compiler(tmp_path):
    def check_all(device):
        for dtype in DTYPES:
            check_cancelling_program(dtype, "C", device)
            check_cancelling_program(dtype, "F", device)

    runs = [each for each in record(check_all) if len(each.launch.variant.program.outputs) == 3]
    assert len(runs) == 2 * len(DTYPES)
    entries = host_compiler.build(runs, tmp_path)
    for each in runs:
        host_compiler.replay(each, entries)


def test_long_chain(device):
    builder = ProgramBuilder((Input("array", dtypes.INT32), Input("scalar", dtypes.INT32)))
    host = want = random_values(dtypes.INT32, 80 * 112).reshape(SHAPE)
    value = 0
    for _ in range(100):
        value = builder.add("multiply", dtypes.INT32, value, 1)
        value = builder.add("bitwise_xor", dtypes.INT32, value, 0)
        want = want * 7 ^ host
    (got,) = run(builder.finish(value), [xp.asarray(host, device=device)], [np.int32(7)])
    assert_same(got, want)


def check_several_reductions(axis, device):
    """``(max(x * s) - min(x)) * s``, beside ``argmax(x)``."""
    dtype = dtypes.INT16
    builder = ProgramBuilder((Input("array", dtype), Input("scalar", dtype)))
    largest = builder.add("max", dtype, builder.add("multiply", dtype, 0, 1))
    span = builder.add("subtract", dtype, largest, builder.add("min", dtype, 0))
    place = builder.add("argmax", dtypes.INT64, 0)
    program = builder.finish(builder.add("multiply", dtype, span, 1), place)

    host = random_values(dtype, 64 * 80_000).reshape(64, -1)
    x = xp.asarray(host, device=device, copy=True)
    kept = with_extent(host.shape, axis, 1)
    outputs = [xp.empty(kept, dtype=program.dtype_of(v), device=device) for v in program.outputs]
    launch(program, host.shape, [x, *outputs], [np.int16(3)], voters=(0,), swept=(axis,))
    along = {"axis": axis, "keepdims": True}
    assert_same(outputs[0], ((host * 3).max(**along) - host.min(**along)) * 3)
    assert_same(outputs[1], host.argmax(**along))


@pytest.mark.parametrize("axis", [0, 1])
def test_several_reductions_share_a_pass(axis, device):
    check_several_reductions(axis, device)


@pytest.mark.parametrize("axis", [0, 1])
def test_several_reductions_through_the_host_compiler(axis, tmp_path):
    runs = record(lambda device: check_several_reductions(axis, device))
    (loops,) = (each for each in runs if len(each.launch.variant.program.outputs) == 2)
    host_compiler.replay(loops, host_compiler.build([loops], tmp_path))
