"""Each feature of CuPy's interface gives CuPy's result, from the source and from ``cpu=``."""

import pickle

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda.codegen import elementwise, reduction, source
from gparray._backends.cuda.launch.routing import plan_launches
from gparray._backends.cuda.user_kernels import make_cupy_kernel
from gparray._core.loop_nest import LoopNest
from tests.backends.kernels.nvrtc_compiler import CUPY_HEADERS, compile_source
from tests.extending.cases import CASES, NEED_NVRTC, X, squared_diff, values
from tests.support import assert_same


def outcome(case, kernel, convert, to_numpy):
    """What the call returns, and then what its arguments hold."""
    given = [convert(x) if isinstance(x, np.ndarray) else x for x in case.arguments]
    returned = kernel(*given, **case.keywords)
    arrays = list(returned) if isinstance(returned, tuple) else [returned] * (returned is not None)
    arrays += [x for x in given if hasattr(x, "shape")]
    return isinstance(returned, tuple), list(map(to_numpy, arrays))


def ours(case, device):
    kernel = case.kernel(xp, cpu=case.cpu)
    return outcome(case, kernel, lambda x: xp.asarray(x, device=device, copy=True), xp.to_numpy)


def assert_alike(got, want):
    assert got[0] == want[0]
    for a, b in zip(got[1], want[1], strict=True):
        np.testing.assert_array_equal(a, b, strict=True)


@pytest.mark.parametrize("name", CASES)
def test_both_devices_give_cupys_result(name, gpu, cupy):
    case = CASES[name]
    want = outcome(case, case.kernel(cupy), cupy.array, cupy.asnumpy)
    assert_alike(ours(case, gpu), want)
    assert_alike(ours(case, "cpu"), want)


@pytest.mark.parametrize("name", [name for name in CASES if name not in NEED_NVRTC])
def test_the_source_gives_numpys_result_or_runs_alone(name, stand_in):
    case = CASES[name]
    want = ours(case, "cpu")
    if case.fuses:
        assert_alike(ours(case, stand_in), want)
    else:
        with pytest.raises(RuntimeError, match=r"would run alone|has no member \"get\""):
            ours(case, stand_in)


def compile_pending(x):
    """Compiles the one kernel that the array waits for with NVRTC, and gives its variant."""
    ((program, _, loop, offsets),) = x._storage.list_kernels()
    variant = plan_launches(program).plan_at(LoopNest.from_loop(loop), offsets).variant
    if hasattr(variant, "kept_rank"):
        code = source.standalone(reduction.generate_reduction(variant))
        code += reduction.reduction_entries(variant, "kernel")
    elif variant.tile_side:
        code = source.standalone(elementwise.generate(variant)) + elementwise.tiled_entry("kernel")
    else:
        code = "".join(f"#include <cupy/{name}>\n" for name in CUPY_HEADERS)
        code += source.standalone(elementwise.generate(variant))
        code += "__global__ void kernel(program::Arguments a) { program::run(a, threadIdx.x); }"
    assert ".entry" in compile_source(code, "sm_90", options=(*source.COMPILE_OPTIONS, "--minimal"))
    return variant


@pytest.mark.parametrize("name", NEED_NVRTC)
def test_the_source_compiles_with_cupys_types(name, stand_in):
    case = CASES[name]
    given = [xp.asarray(x, device=stand_in) if np.ndim(x) else x for x in case.arguments]
    result = case.kernel(xp)(*given)
    compile_pending(result[0] if isinstance(result, tuple) else result)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_fused_kernels_compile_with_nvrtc(dtype, stand_in):
    x = xp.asarray(np.ones((512, 512), dtype), device=stand_in)
    step = xp.ElementwiseKernel("T x, T y", "T z", "z = exp(x * y)")
    total = xp.ReductionKernel("T x", "T y", "x * x", "a + b", "y = a", "0")
    compile_pending(xp.sqrt(step(x + 1, 2)))
    compile_pending(total(step(xp.tanh(x), x), axis=1) * 2)
    assert compile_pending(step(x, x.T)).tile_side


@pytest.mark.parametrize("name", [name for name in CASES if not CASES[name].fuses])
def test_cupy_accepts_the_definition_of_a_kernel_that_runs_alone(name):
    ours = CASES[name].kernel(xp)
    theirs = make_cupy_kernel(ours._text)
    assert (type(theirs).__name__, theirs.nout) == (CASES[name].kind, ours.nout)


def test_kernels_pickle(device):
    x = xp.asarray(X, device=device)
    step = xp.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", cpu=squared_diff)
    total = xp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", cpu=np.sum)
    data = pickle.dumps((step, total))
    assert b"gparray._" not in data
    step, total = pickle.loads(data)
    assert_same(total(step(x, 1), axis=0), ((X - 1) ** 2).sum(axis=0))


def test_a_reduction_that_runs_alone_follows_its_options_and_its_outputs_strides(device):
    definition = ("T e", "T y", "e * FACTOR", "a + b", "y = a", "0")
    total = xp.ReductionKernel(
        *definition, options=("-DFACTOR=2",), cpu=lambda e, axis: 2 * e.sum(axis)
    )
    data, out = values(4, 5000), xp.zeros((4, 2), dtype=xp.float32, device=device)
    total(xp.asarray(data, device=device), axis=1, out=out[:, 1])
    assert_same(out, np.stack([np.zeros(4, "float32"), 2 * data.sum(axis=1)], axis=1))


def test_a_texture_is_passed_to_cupy(gpu, cupy):
    texture, runtime = cupy.cuda.texture, cupy.cuda.runtime
    data = cupy.asarray(values(256))
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    resource = texture.ResourceDescriptor(
        runtime.cudaResourceTypeLinear, arr=data, chDesc=channel, sizeInBytes=data.nbytes
    )
    reading = texture.TextureDescriptor(
        (runtime.cudaAddressModeClamp,),
        runtime.cudaFilterModePoint,
        runtime.cudaReadModeElementType,
    )
    kernel = xp.ElementwiseKernel("T x, U t", "T y", "y = x + tex1Dfetch<float>(t, int(i))")
    ones = xp.ones(256, dtype=xp.float32, device=gpu)
    table = texture.TextureObject(resource, reading)
    assert_same(kernel(ones, table), values(256) + 1)


@pytest.mark.parametrize(
    ("definition", "error", "message"),
    [
        (("x", "T y", ""), ValueError, "'x' is not a parameter"),
        (("const T x", "T y", ""), ValueError, "is not a parameter"),
        (("T x[2]", "T y", ""), ValueError, "is not a parameter"),
        (("real x", "T y", ""), TypeError, "dtype's name or one letter"),
        (("float8_e5m2 x", "T y", ""), TypeError, "no C type"),
        (("T x", "T x", ""), ValueError, "two parameters named x"),
        (("T i", "T y", ""), ValueError, "no parameter can be named i"),
        (("T x", "T y", "", 'a"b'), ValueError, "must be a C identifier"),
        (("T x", "T y", None), TypeError, "operation must be a string"),
    ],
)
def test_a_bad_definition_is_refused(definition, error, message):
    with pytest.raises(error, match=message):
        xp.ElementwiseKernel(*definition)


def test_a_bad_call_is_refused_and_changes_nothing(device):
    x, out = xp.asarray(X, device=device), xp.ones(X.shape, dtype=xp.float32, device=device)
    step = xp.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", cpu=squared_diff)
    total = xp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", None, cpu=np.sum)
    counted = xp.ElementwiseKernel("int8 k, T x", "Z z", "z = k * x", cpu=np.multiply)
    for call, error, message in [
        (lambda: step(x), TypeError, "takes 2 arguments, or 3"),
        (lambda: step(x, x.astype("float64")), TypeError, "y must be float32, as the other"),
        (lambda: step(x, "2"), TypeError, "y must be an array or a number"),
        (lambda: step(x, x[:, :3], out), ValueError, "broadcast"),
        (lambda: step(x, x, out[0]), ValueError, r"z must have shape \(6, 50\)"),
        (lambda: step(x, x, X.copy()), TypeError, "must be a gparray array"),
        (lambda: step(x, x, xp.broadcast_to(out[0], X.shape)), ValueError, "cannot write"),
        (lambda: step(x, x, size=3), ValueError, "only if every array is raw"),
        (lambda: step(x, x, block_size=0), ValueError, "block_size must be positive"),
        (lambda: counted(2, x), TypeError, "no array settles the type Z"),
        (lambda: counted(300, x, out), OverflowError, "outside the range of int8"),
        (lambda: total(x, axis=2), ValueError, "axis"),
        (lambda: total(x, out, out=out), ValueError, "beside another output"),
        (lambda: total(x[:0]), ValueError, "no identity"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert_same(out, np.ones_like(X))


def test_the_cpu_device_needs_a_function():
    x = xp.ones(3, device="cpu")
    for kernel in [
        xp.ElementwiseKernel("T x", "T y", "y = x", "same"),
        xp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "same"),
    ]:
        with pytest.raises(NotImplementedError, match=r"same runs only on a GPU.*cpu="):
            kernel(x)


def test_a_cpu_function_cannot_harm_its_arguments():
    x, out = xp.asarray(X, device="cpu", copy=True), xp.ones(X.shape, dtype="float32", device="cpu")

    def fails_late(x, y):
        y[...] = 5
        raise KeyError

    for function, error in [
        (fails_late, KeyError),
        (lambda x: x.__iadd__(1), ValueError),
        (lambda x: x[:2], ValueError),
        (lambda x: (x, x), TypeError),
        (lambda x: None, TypeError),
    ]:
        with pytest.raises(error):
            xp.ElementwiseKernel("T x", "T y", "y = x", cpu=function)(x, out)
    same = xp.ElementwiseKernel("T x", "T y", "y = x", cpu=lambda x: x)(x)
    same[0] = 100
    assert_same(x, X)
    assert_same(out, np.ones_like(X))


def test_an_output_that_overlaps_an_input_gets_the_old_values(device):
    flip = xp.ElementwiseKernel(
        "raw T x", "T y", "y = x[_ind.size() - 1 - i]", cpu=lambda x: x[::-1]
    )
    x = xp.arange(10**6, device=device)
    before = x + 0
    assert flip(x, x) is x
    assert_same(x, np.arange(10**6)[::-1])
    assert_same(before, np.arange(10**6))
