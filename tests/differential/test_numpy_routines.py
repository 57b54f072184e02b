"""NumPy's routines beyond the standard agree with NumPy in values, dtypes, views and errors."""

import re
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gparray as xp
from gparray._interop import host_fallback, numpy_functions
from tests.differential.routine_cases import CALLS, ERRORS
from tests.strategies import seeded
from tests.support import builtin_kind

pytestmark = pytest.mark.usefixtures("as_default")

DTYPES = ["f8", "f8", "f4", "f2", "c16", "i8", "i8", "i2", "i1", "u1", "u4", "?"]
ARRAYS = "xytsvwzmruij"
NUMBERS = [2, 0, 1, True, -1, 0.5, 2.0]
REFUSALS = (TypeError, ValueError, IndexError, OverflowError, ZeroDivisionError, AttributeError)
# Accidents of how NumPy computes a result, which gparray gives all the same.
ACCIDENTS = re.compile(
    r"integer -\d out of bounds for uint.*unwrap|Cannot cast.*(select|around)"
    r"|division by zero.*average|size 0.*piecewise"
)
# The seeds that give plain operands, and their dtypes.
PLAIN = {0: "f8", 1: "i8"}
extents = st.sampled_from([3, 4, 5, 1, 2, 0])


def draw(random, name, extents, plain_dtype):
    """The operand of this name, for NumPy. With ``plain_dtype``, it is no edge case."""
    (a, b, c), is_plain = extents, plain_dtype is not None
    dtype = np.dtype(plain_dtype or random.choice(DTYPES))
    shapes = {"x": (a, b), "y": (a, b), "t": (c, a, b), "s": (b, b), "v": b, "w": b, "z": ()}
    if name in shapes:
        if dtype.kind in "biu":
            return np.array(random.integers(-3 * (dtype.kind == "i"), 4, shapes[name]), dtype)
        is_special = dtype.kind == "f" and not is_plain and random.random() < 0.3
        pool = [*np.arange(-3, 3.5, 0.5), 0, 0, *[-0.0, np.inf, -np.inf, np.nan] * is_special]
        real, imag = (random.choice(pool, shapes[name]) for _ in range(2))
        return np.array(real + 1j * imag if dtype.kind == "c" else real, dtype)
    return {
        "a": a,
        "b": b,
        "c": c,
        "d": dtype,
        "m": random.random((a, b)) < 0.5,
        "r": np.cumsum(random.integers(1, 4, b)) / 2,
        "u": random.integers(0, 256, (a, b), np.uint8),
        **{each: random.integers(0 if is_plain else -3, 3 + (not is_plain), 3) for each in "ij"},
        "n": 2 if is_plain else int(random.integers(-3, 4)),
        "k": 2 if is_plain else NUMBERS[random.integers(len(NUMBERS))],
        "axis": -1 if is_plain else int(random.integers(-3, 3)),
        "mode": str(random.choice(["raise", "wrap", "clip"])),
    }.get(name)


def laid_out(module, host, layout):
    """A new array with these values: in C order, in Fortran order, or reversed with gaps."""
    if not isinstance(host, np.ndarray):
        return host
    if layout != "gaps" or not host.ndim:
        return module.array(host, order="F" if layout == "F" else "C")
    return module.array(np.repeat(host[..., ::-1], 2, -1))[..., ::-2]


def operands_of(call, extents, seed):
    """Equal operands for NumPy and for gparray."""
    random, theirs, ours = np.random.default_rng(seed), {}, {}
    for name in sorted(set(re.findall(r"(?<![.'\w])(?:[a-z]|axis|mode)\b", call))):
        if (value := draw(random, name, extents, PLAIN.get(seed))) is not None:
            layout = "C" if seed in PLAIN else random.choice(["C", "C", "F", "gaps"])
            theirs[name], ours[name] = laid_out(np, value, layout), laid_out(xp, value, layout)
    return theirs, ours


def leaves(result):
    if isinstance(result, (tuple, list)):
        return [type(result), *(leaf for each in result for leaf in leaves(each))]
    return [result]


def assert_equal(got, want, tolerance):
    if not isinstance(want, (np.ndarray, np.generic)):
        assert got == want
        return
    assert isinstance(got, xp.Array)
    assert xp.isscalar(got) == np.isscalar(want)
    if want.dtype.kind in "fc":
        scale = np.max(abs(want), where=np.isfinite(want), initial=1).item()
        np.testing.assert_allclose(
            xp.to_numpy(got), want, tolerance, tolerance * scale, strict=True
        )
    else:
        np.testing.assert_array_equal(xp.to_numpy(got), want, strict=True)


def run_numpy(call, operands):
    """NumPy's result or error, or a warning if it took a cast that has no right answer."""
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", np.exceptions.ComplexWarning)
        warnings.filterwarnings("error", "invalid value encountered in cast")
        try:
            return eval(call, operands | {"np": np})
        except (*REFUSALS, RuntimeWarning) as error:
            return error


def check(call, extents, seed, module=xp):
    """Returns whether NumPy gave a result to compare."""
    theirs, ours = operands_of(call, extents, seed)
    want = run_numpy(call, theirs)
    if isinstance(want, Warning) or (
        isinstance(want, Exception) and ACCIDENTS.search(f"{want} {call}")
    ):
        return False
    if isinstance(want, Exception):
        with pytest.raises(REFUSALS):
            eval(call, ours | {"np": module})
        return False
    got = eval(call, ours | {"np": module})
    arrays = [name for name in theirs if isinstance(theirs[name], np.ndarray)]
    dtypes = [
        x.dtype for x in (*leaves(want), *theirs.values()) if isinstance(x, np.ndarray | np.generic)
    ]
    precision = max((np.finfo(d).eps.item() for d in dtypes if d.kind in "fc"), default=0)
    tolerance = min(32 * precision, 0.008)  # That is 8 units in the last place of float16.
    for result, wanted in zip(leaves(got), leaves(want), strict=True):
        assert_equal(result, wanted, tolerance)
        for name in arrays if isinstance(wanted, np.ndarray) else ():
            assert np.shares_memory(result, ours[name]) == np.shares_memory(wanted, theirs[name])
    for name in arrays:
        assert_equal(ours[name], theirs[name], tolerance)
    return True


def is_served(call):
    """Whether NumPy hands this call to the gparray arrays among its arguments."""
    name, rest = re.match(r"(?:np\.(\w+)\(|.*)(.*)", call).groups()
    function = getattr(np, name or "_", None)
    is_dispatched = isinstance(function, (type(np.sum), np.ufunc))
    has_array = re.search(rf"\b[{ARRAYS}]\b", rest)
    if name in ("shape", "ndim", "size", "iscomplexobj", "isrealobj") and rest.startswith("["):
        return False  # These do not look inside lists.
    return is_dispatched and has_array and function not in numpy_functions._LEFT_TO_NUMPY


@pytest.mark.parametrize("call", CALLS)
def test_agrees_with_numpy(call, device, pytestconfig):
    # Each trial on a GPU may compile kernels.
    @seeded((10 if device == "cpu" else 1) * (20 if pytestconfig.getoption("--long") else 1))
    @given(st.tuples(extents, extents, extents), st.integers(len(PLAIN), 2**16))
    def trial(extents, seed):
        check(call, extents, seed)

    assert any(check(call, (3, 4, 2), seed) for seed in PLAIN)
    trial()


@pytest.mark.parametrize("call", [each for each in CALLS if is_served(each)])
def test_a_call_through_numpy_stays_on_the_device(call, device, monkeypatch):
    monkeypatch.setattr(host_fallback, "run", lambda *_: pytest.fail("it ran on the host"))
    assert any(check(call, (3, 4, 2), seed, np) for seed in PLAIN)


@pytest.mark.parametrize("call", ERRORS)
def test_raises_numpys_error(call, device):
    theirs, ours = operands_of(call, (3, 4, 2), 0)
    before = {name: np.copy(x) for name, x in theirs.items() if isinstance(x, np.ndarray)}
    with pytest.raises(REFUSALS) as error, np.errstate(all="ignore"):
        eval(call, theirs | {"np": np})
    with pytest.raises(builtin_kind(error)):
        eval(call, ours | {"np": xp})
    for name, values in before.items():
        assert_equal(ours[name], values, 0)
