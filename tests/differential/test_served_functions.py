"""Every function and ufunc that we serve through NumPy's protocols gives NumPy's answer.

Values, dtypes, views and scalars are compared, through ``numpy.f`` and through ``gparray.f``.
"""

import inspect
import re
import zlib
from contextlib import nullcontext
from operator import attrgetter

import numpy as np
import pytest
import scipy.special

import gparray as xp
from gparray._interop import numpy_functions, numpy_ufuncs
from tests.differential import routine_cases
from tests.differential.cases import BINARY, CALLS, UNARY
from tests.differential.comparing import RefusedError, describe, differences, operands_of
from tests.support import host_copy_warning

pytestmark = pytest.mark.usefixtures("as_default")


def served_ufuncs(module):
    found = {name: getattr(each, "__wrapped__", each) for name, each in vars(module).items()}
    return {
        name: each
        for name, each in sorted(found.items())
        if isinstance(each, np.ufunc) and numpy_ufuncs._counterpart(xp, each)
    }


UFUNCS = {each.__name__: each for each in served_ufuncs(np).values()}
SPECIAL = served_ufuncs(scipy.special)
UFUNC_CALLS = [
    f"np.{name}({arguments})"
    for name, ufunc in UFUNCS.items()
    if ufunc.signature is None
    for arguments in (UNARY if ufunc.nin == 1 else BINARY)
]
ALL_CALLS = {}
for call in CALLS + UFUNC_CALLS:
    ALL_CALLS.setdefault(re.findall(r"np\.([\w.]+)\(|$", call)[0] or "methods", []).append(call)


def is_listed_difference(call, module, operands):
    """Whether the table of differences in docs/numpy.md covers this trial."""
    arrays = [each for each in operands.values() if isinstance(each, np.ndarray)]
    kinds = {each.dtype.kind for each in arrays}
    if "floor_divide" in call and any(each.dtype == np.float16 for each in arrays):
        return abs(operands.get("k", 0)) > 65504  # The number becomes an infinity.
    if "np.power" in call and ("c" in kinds or operands.get("k") == 1j):
        # NumPy's complex powers lose a digit for each tenfold of the exponent.
        return any(
            np.max(abs(each)) > 7 for each in (*arrays, operands.get("k", 0), operands.get("g", 0))
        )
    if re.match(r"np\.(a|nan)?(max|min)", call) and operands.get("out") == np.complex64:
        # NumPy rounds the extreme so far to `out`, after which equal real parts no longer tie.
        return any(each.dtype == np.complex128 for each in arrays)
    if module is np and call.startswith(("np.", "abs(np.")):
        return False
    if "reciprocal" in call:
        return kinds <= set("biu")
    return "round" in call and kinds == {"b"}


def has(module, name):
    try:
        attrgetter(name)(module)
    except AttributeError:
        return name == "methods" and module is np
    return True


@pytest.fixture
def trials(request, device):
    """Each trial on a GPU may compile a kernel."""
    return (10 if device == "cpu" else 1) * (10 if request.config.getoption("--long") else 1)


@pytest.mark.parametrize(
    ("module", "name"),
    [(module, name) for name in ALL_CALLS for module in (np, xp) if has(module, name)],
    ids=lambda each: getattr(each, "__name__", each),
)
def test_gives_numpys_answer(module, name, trials, device):
    compared = 0
    for call in ALL_CALLS[name]:
        random, done = np.random.default_rng(zlib.crc32(call.encode())), 0
        for _ in range(4 * trials + 20):
            operands = operands_of(call, random)
            if done == trials:
                break
            if is_listed_difference(call, module, operands):
                continue
            try:
                found = differences(call, module, operands, device)
            except RefusedError:
                continue
            assert not found, f"{call} with {describe(operands)}"
            done += 1
        compared += done
    assert compared, "every trial raised"


@pytest.mark.parametrize("name", SPECIAL)
@pytest.mark.filterwarnings("ignore:non-integer arg n:DeprecationWarning")
@np.errstate(all="ignore")
def test_scipys_ufuncs_give_scipys_answer(name, device):
    ufunc = SPECIAL[name]
    trials = [("float32", 2), ("int16", 2), ("float32", 2.0), ("uint8", 2.0), ("int64", 2)]
    for dtype, number in trials if device == "cpu" else trials[:1]:
        host = np.array([1, 2, 3], dtype)
        numbers = [number] * (ufunc.nin - 1)
        with host_copy_warning(device) if name in ("hyp1f1", "spence") else nullcontext():
            got = ufunc(*numbers, xp.asarray(host, device=device, copy=True))
        want = ufunc(*numbers, host)
        np.testing.assert_allclose(xp.to_numpy(got), want, 1e-5, 1e-7, strict=True)


SERVED = {
    function: ours
    for module in (np, np.linalg, np.fft, np.lib.stride_tricks)
    for function in vars(module).values()
    if isinstance(function, type(np.sum)) and (ours := numpy_functions._counterpart(xp, function))
}


def test_every_served_function_has_a_case():
    names = re.findall(r"np\.([\w.]+)\(", " ".join(CALLS + UFUNC_CALLS + routine_cases.CALLS))
    tried = {attrgetter(name)(np) for name in names if has(np, name)}
    served = {*SERVED, *numpy_functions._CREATIONS, *UFUNCS.values()}
    assert len(SERVED) > 200
    assert [each.__name__ for each in served - tried] == []


def optional_positions(function):
    parameters = inspect.signature(function).parameters.values()
    return {
        place: each.name
        for place, each in enumerate(parameters)
        if each.kind == each.POSITIONAL_OR_KEYWORD and each.default is not each.empty
    }


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.4.0", reason="needs C signatures")
def test_an_argument_in_one_position_means_what_it_does_in_numpy():
    """Calls are passed on as they are, so another meaning would give a wrong result."""
    renamed = {"a_min": "min", "a_max": "max"}
    for function, ours in SERVED.items():
        given, theirs = optional_positions(ours), optional_positions(function)
        for place in given.keys() & theirs.keys():
            assert given[place] in (theirs[place], renamed.get(theirs[place])), function
