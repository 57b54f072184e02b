"""The cpu backend implements every record, and its one-block kernels agree with the others."""

import signal
import warnings
from unittest import mock

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cpu import functions
from gparray._backends.cpu.elementwise import BlockKernel
from gparray._backends.cpu.kernels import moves
from gparray._backends.cpu.library import library_function
from gparray._backends.cpu.memory import HostBuffer
from gparray._backends.cpu.one_block import OneBlockKernel, OneBlockReduceKernel
from gparray._backends.cpu.reduction import ReduceKernel, ReduceRoutine
from gparray._backends.cpu.steps import Routine
from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.program import Input, Program, Step
from gparray._ops import library, random, special
from gparray._ops.elementwise import BY_NAME
from gparray._ops.reductions import BUILT_IN

F8 = dtypes.FLOAT64


def test_every_record_has_a_numpy_function():
    assert {random.INTEGER.name, special.PSI.name} <= BY_NAME.keys()
    assert functions.FUNCTIONS.keys() | moves.FUNCTIONS.keys() == BY_NAME.keys()
    assert functions.FOR_COMPLEX.keys() | functions.FOR_INTEGERS.keys() <= BY_NAME.keys()
    assert functions.SCANS.keys() == {name for name, each in BUILT_IN.items() if each.scan}
    assert functions.REDUCERS.keys() == BUILT_IN.keys() - functions.SCANS.keys()
    routines = [each for each in vars(library).values() if isinstance(each, library.Library)]
    assert routines
    assert all(callable(library_function(each)) for each in routines)


def random_bytes(dtype, count, seed):
    """Ordinary numbers, with zeros of both signs and infinities among the floats."""
    generator = np.random.default_rng(seed)
    if dtype in dtypes.EXACT:
        return generator.integers(0, 5, count * dtype.itemsize, np.uint8)
    part = dtypes.component_dtype(dtype)
    numbers = generator.normal(0, 2, count * dtype.itemsize // part.itemsize)
    numbers[::17], numbers[5::19], numbers[100::211] = 0.0, -0.0, np.inf
    return numbers.astype(part).view(np.uint8)


def assert_same_bits(kernels, inputs, scalars, dtype, count):
    results = []
    for kernel in kernels:
        out, receipt = np.zeros(count, dtype), []
        buffers = [HostBuffer(each) for each in (*inputs, out.view(np.uint8))]
        kernel.run(buffers, [0] * len(buffers), scalars, receipt)
        assert len(receipt) == 1
        if dtype in dtypes.FLOATING:  # A NaN's sign and payload may differ.
            parts = out.view(dtypes.component_dtype(dtype))
            parts[np.isnan(parts)] = np.nan
        results.append(out.tobytes())
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, record in BY_NAME.items()
        if record.header in ("arithmetic", "elementary", "cast") and name != "round_to_multiple"
    ],
)
def test_one_block_has_the_same_bits_as_many_for_strided_and_scalar_operands(name):
    record, checked = BY_NAME[name], 0
    for given in dtypes.ALL_DTYPES:
        try:
            operands, result = record.rule(name, [given] * record.arity)
        except TypeError:
            continue
        if given not in dtypes.REAL_FLOATING and name in ("ramp", "round_to_fraction"):
            continue  # Their callers choose the dtypes.
        for scalar in (None, *range(record.arity)):
            kinds = ["scalar" if k == scalar else "array" for k in range(record.arity)]
            step = Step(name, result, tuple(range(record.arity)))
            program = Program(tuple(map(Input, kinds, operands)), (step,), (record.arity,))
            data = [random_bytes(dtype, 500, seed) for seed, dtype in enumerate(operands)]
            scalars = [] if scalar is None else [data.pop(scalar)[-operands[scalar].itemsize :]]
            sizes = [dtype.itemsize for kind, dtype in zip(kinds, operands) if kind == "array"]
            patterns = [(80, 2), (1, 0), (0, 8)]
            strides = [(a * size, b * size) for (a, b), size in zip(patterns, sizes)]
            strides.append((37 * result.itemsize, result.itemsize))
            loop = Loop((5, 37), tuple(strides), (0,) * len(strides))
            kernels = HOST.prepare(program, loop), BlockKernel(Routine(program), loop)
            assert isinstance(kernels[0], OneBlockKernel)
            assert_same_bits(kernels, data, list(map(bytes, scalars)), result, 5 * 37)
            checked += 1
    assert checked


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("steps", [(150, 1), (1, 3), (0, 2)])
def test_a_reduction_in_one_block_has_the_same_bits_as_in_the_general_kernel(name, steps):
    record = BUILT_IN[name]
    for given in dtypes.STANDARD_DTYPES:
        if given not in record.rule.accepts:
            continue
        (operand,), result = record.rule(name, [given])
        program = Program((Input("array", operand),), (Step(name, result, (0,)),), (1,))
        columns, size = 150 if record.scan else 1, result.itemsize
        kept = Loop((3,), ((steps[0] * operand.itemsize,), (columns * size,)), (0, 0))
        swept = Loop((150,), ((steps[1] * operand.itemsize,), (size * (columns > 1),)), (0, 0))
        loops = ReduceLoop(kept, swept)
        small = HOST.prepare_reduction(program, loops)
        assert isinstance(small, OneBlockReduceKernel)
        kernels = small, ReduceKernel(ReduceRoutine(program), loops)
        assert_same_bits(kernels, [random_bytes(operand, 450, 0)], [], result, 3 * columns)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@pytest.mark.parametrize("outputs", [(3,), (2, 3)])
def test_a_signal_finds_the_outputs_written_exactly_when_the_receipt_is_signed(outputs):
    inputs = (Input("array", F8), Input("scalar", F8))
    program = Program(inputs, (Step("copy", F8, (0,)), Step("add", F8, (2, 1))), outputs)
    loop = Loop((4096,), ((8,),) * (1 + len(outputs)), (0,) * (1 + len(outputs)))
    kernel, x, old = HOST.prepare(program, loop), np.ones(4096), np.zeros(4096)
    arrays = (x, old, x) if len(outputs) == 2 else (x, x)
    buffers, receipt = [HostBuffer(each.view(np.uint8)) for each in arrays], []
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-4)
                while True:
                    kernel.run(buffers, [0] * len(buffers), [np.float64(1).tobytes()], receipt)
            except KeyboardInterrupt:
                assert (x == 1 + len(receipt)).all()
                assert (old == len(receipt) * (len(outputs) - 1)).all()
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert receipt


def test_small_calls_use_no_blocks_and_ignore_numpys_error_state():
    x = xp.asarray([0.0, 1.0, 4.0], device="cpu", copy=True)
    with (
        mock.patch.object(BlockKernel, "run", side_effect=AssertionError),
        mock.patch.object(ReduceKernel, "run", side_effect=AssertionError),
        warnings.catch_warnings(action="error"),
        np.errstate(all="raise"),
    ):
        x[[2, 2]] = xp.asarray([3.0, 2.0], device="cpu")
        assert (1 / x).tolist() == [np.inf, 1.0, 0.5]
        assert float(xp.sum(xp.log(x))) == -np.inf
        assert np.geterr()["divide"] == "raise"
