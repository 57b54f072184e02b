"""Users' kernels fuse, keep their names to themselves, and fail without harming other work."""

import gc
import weakref

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda.codegen.user import Function, Variable, generate_user_code, probe_source
from gparray._core.dtypes import FLOAT32
from gparray._core.program import Input, Program, Step
from gparray._ops.elementwise import BY_NAME
from gparray._ops.user import UserStep, user_operation
from tests.backends.kernels.nvrtc_compiler import compile_source
from tests.extending.cases import X, values
from tests.support import assert_same, kernels_of

CUBE = xp.ElementwiseKernel("T x", "T y", "y = x * x * x", "cube", cpu=lambda x: x**3)
LARGE = values(300, 256)


def test_a_kernel_between_two_calls_and_a_sum_is_one_kernel(compiling):
    x = xp.asarray(LARGE, device=compiling)
    (kernel,), total = kernels_of(lambda: xp.sum(xp.abs(CUBE(x + 1))))
    assert kernel.operations[:4] == ("add", "cube", "abs", "sum")
    assert (kernel.bytes_read, kernel.bytes_written) == (LARGE.nbytes, 4)
    assert_same(total, np.float32(np.abs((LARGE + 1.0) ** 3).sum(dtype=np.float64)), ulps=1)
    assert "y = x * x * x" in xp.explain(CUBE(x))


def test_a_reduction_fuses_with_the_work_on_its_rows(compiling):
    peak = xp.ReductionKernel("T x", "T y", "x", "a > b ? a : b", "y = a", "-100", "peak")
    x = xp.asarray(LARGE, device=compiling)

    def lowered():
        doubled = x * 2
        return doubled - peak(doubled, axis=1, keepdims=True)

    (kernel,), y = kernels_of(lowered)
    assert kernel.bytes_read == kernel.bytes_written == LARGE.nbytes
    assert_same(y, 2 * (LARGE - LARGE.max(axis=1, keepdims=True)))


def test_two_reductions_share_a_pass_and_keep_their_own_reducers(compiling):
    high = xp.ReductionKernel("T x", "T y", "x", "a > b ? a : b", "y = a", "-100")
    low = xp.ReductionKernel("T x", "T y", "x", "a < b ? a : b", "y = a", "100")
    x = xp.asarray(X, device=compiling)
    (_,), y = kernels_of(lambda: high(x, axis=0) - low(x, axis=0))
    assert_same(y, np.ptp(X, axis=0))


def test_the_index_survives_views_of_the_result(compiling):
    index = xp.ElementwiseKernel("T x", "T y", "y = x + i")
    y = index(xp.asarray(X, device=compiling).T)[::-2, 1:].T * 1
    assert_same(y, (X.T + np.arange(300, dtype="float32").reshape(50, 6))[::-2, 1:].T)


def test_several_outputs_come_from_one_call(compiling):
    both = xp.ElementwiseKernel("T x, T k", "T a, T b", "a = x + k; b = x * k", "both")
    a, b = both(xp.asarray(X, device=compiling), 3)
    y = a - b
    del a, b
    assert xp.explain(y).count("::operation(") == 1
    assert_same(y, X + 3 - X * 3)


def test_a_kernel_sees_only_the_elements_that_a_mask_selects(compiling):
    index = xp.ElementwiseKernel("T x", "T y", "y = x + i")
    x, want = xp.asarray(X, device=compiling), X.copy()
    mask = x > 0
    x[mask] = index(x[mask])
    want[X > 0] += np.arange((X > 0).sum())
    assert_same(x, want)


def test_a_repeated_call_keeps_every_check(compiling):
    # This would never end for a zero.
    steps = xp.ElementwiseKernel("T x, T k", "T y", "y = 0; for (T n = x; n < k; n += x) ++y", "up")
    data = np.arange(-2, 5, dtype="int8")
    x = xp.asarray(data, device=compiling)
    for _ in range(2):
        y = x.copy()
        mask = y > 0
        y[mask] = steps(y[mask], 12.0)
        assert y.tolist() == [-2, -1, 0, 11, 5, 3, 2]
        assert steps(x[3:], x[6:]).tolist() == [3, 1, 1, 0]
    with pytest.raises(OverflowError):
        steps(x, 300.0)
    with pytest.raises(ValueError, match=r"^up: .*broadcast"):
        steps(x, x[:2])
    with pytest.raises(ValueError, match="only if every array is raw"):
        steps(x, x, size=3)
    ones = xp.ones(3, device=compiling)
    CUBE(ones)
    with pytest.raises(NotImplementedError, match="custom_vjp"):
        xp.grad(lambda x: xp.sum(CUBE(x)))(ones)


def test_kernels_with_the_same_names_do_not_clash(compiling):
    def scaling(factor):
        preamble = f"""
            #define FACTOR {factor}
            #ifndef M_PI
            #define M_PI 7
            #endif
            #ifndef UNIT
            #define UNIT {factor}
            #endif
            #define width compute Index
            struct Arguments {{ T value; }};
            __device__ T helper(Arguments a) {{ return a.value * FACTOR * UNIT; }}
        """
        return xp.ElementwiseKernel("T x", "T y", "y = helper({x})", "add", preamble=preamble)

    third = xp.ElementwiseKernel("T x", "T y", "T FACTOR = int(M_PI); y = x + FACTOR", "sum")
    x = xp.asarray(X, device=compiling)
    (_,), y = kernels_of(lambda: third(scaling(2)(scaling(5)(x))))
    assert_same(y, X * 100 + 3)


def test_macros_end_with_their_kernel_under_nvrtc():
    def source(preamble):
        output = (Variable("y", FLOAT32),)
        return generate_user_code("k", preamble, {}, [Function("operation", (), output, "y = 1")])

    first = source(
        "#define A 1\n#ifndef B\n#define B 1\n#endif\n#ifndef M_PI\n#define M_PI 7\n#endif"
    )
    check = "#if defined(A) || defined(B)\n#error leaked\n#endif\nstatic_assert(M_PI < 4);"
    assert ".entry" in compile_source(probe_source(first) + check, "sm_90")
    for preamble in ("#undef M_PI", "#define M_PI 3"):
        with pytest.raises(AssertionError, match="M_PI is already a macro"):
            compile_source(probe_source(source(preamble)), "sm_90")


def test_a_kernel_that_changes_a_macro_runs_alone(gpu):
    own = "#undef M_PI\n#define M_PI 7"
    kernels = [
        xp.ElementwiseKernel("T x", "T y", "y = x + int(M_PI)", preamble=p) for p in (own, "")
    ]
    assert_same(kernels[1](kernels[0](xp.asarray(X, device=gpu))), X + 10)


@pytest.mark.parametrize(
    ("kernel", "where"),
    [
        (xp.ElementwiseKernel("T x", "T y", "y = x;\ny += oops;", "bad"), r"bad.operation\(2\)"),
        (xp.ElementwiseKernel("T x", "T y", "", preamble="\n\nT f = oops;"), r"preamble\(3\)"),
        (xp.ReductionKernel("T x", "T y", "x", "a + oops", "y = a", "0"), r"reduce_expr\(1\)"),
    ],
)
def test_bad_source_fails_at_the_call_and_harms_nothing(kernel, where, compiling):
    x = xp.asarray(X, device=compiling)
    pending = CUBE(x) + 1
    for _ in range(2):
        with pytest.raises(RuntimeError, match=f"(?s)did not compile.*{where}.*oops") as raised:
            kernel(pending)
    (record,), y = kernels_of(lambda: pending * 2)
    assert not record.shared, raised
    assert_same(y, 2 * (X**3 + 1))


def test_bad_source_that_runs_alone_names_its_line(gpu):
    kernel = xp.ElementwiseKernel("raw T x", "T y", "y = x[i];\ny += oops;", "bad")
    with pytest.raises(RuntimeError, match=r"bad.operation\(2\).*oops"):
        kernel(xp.ones(3, device=gpu), size=3)


def test_a_kernel_that_is_defined_again_is_not_compiled_again(compiling):
    x = xp.asarray(X, device=compiling)
    for expected in (True, False):
        with xp.profile() as profile:
            xp.evaluate(xp.ElementwiseKernel("T x", "T y", "y = x - 41")(x))
        assert bool(profile.compiles) == expected


def test_a_record_lives_only_as_long_as_its_programs():
    count, x = len(BY_NAME), Variable("x", FLOAT32)
    code = generate_user_code("k", "", {}, [Function("operation", (), (x,), "x = 1")])
    record = user_operation(UserStep.of("k", code, "operation", 0), (FLOAT32,), FLOAT32, 1)
    program = Program((Input("array", FLOAT32),), (Step(record.name, FLOAT32, (0,)),), (1,))
    alive = weakref.ref(record.name)
    del record
    gc.collect()
    assert BY_NAME[program.steps[0].operation].header == "user"
    del program
    gc.collect()
    assert alive() is None
    assert len(BY_NAME) == count


def test_a_gradient_needs_custom_vjp(device):
    x = xp.asarray(X, device=device)
    through_cupy = xp.via_cupy(lambda x: x * x * x, cpu=lambda x: x**3)
    for function in (CUBE, through_cupy):
        with pytest.raises(NotImplementedError, match=r"has no derivative.*custom_vjp"):
            xp.grad(lambda x, f=function: xp.sum(f(x)))(x)
        cube = xp.custom_vjp(function)
        cube.defvjp(lambda x, f=cube: (f(x), x), lambda x, g: (3 * x * x * g,))
        assert_same(xp.grad(lambda x, f=cube: xp.sum(f(x)))(x), 3 * X * X)
        constant = xp.grad(lambda x, f=function: xp.sum(x * f(xp.stop_gradient(x))))(x)
        assert_same(constant + 0, X**3 + 0)
