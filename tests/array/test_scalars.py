"""0-d arrays act as scalars just where NumPy gives scalars."""

import copy
import operator
import pickle
from functools import partial

import numpy as np
import pytest
import scipy.special

import gparray as xp
from tests.support import assert_same, each_line, host_copy_warning

IN_PLACE = "add sub mul truediv floordiv mod pow and or xor lshift rshift"
# Each letter names one of `samples`.
ARGUMENTS = "v M i s z k K b c C o vv MM ss zz kk KK vs vz vk vK sN zN vN MN sT zT oT bss svv zvv"


def samples(asarray):
    v, i = asarray([1.0, 3, 2]), asarray([1, 0, 2])
    scalars = {"s": v[0] / 2, "k": i[0], "b": v[0] > 0, "c": v[0] * 1j}
    arrays = {"z": asarray(0.5), "K": asarray(1), "C": asarray(1j), "o": asarray([1.0])}
    return {"v": v, "i": i, "M": asarray([[2.0, 1], [1, 3]]), "N": 0, "T": (), **scalars, **arrays}


def run_both(device, code):
    """The variables after the code has run under gparray, and under NumPy."""
    results = []
    for module, asarray in ((xp, partial(xp.asarray, device=device)), (np, np.asarray)):
        names = samples(asarray) | {"xp": module, "copy": copy, "pickle": pickle}
        exec(code, names)
        results.append(names)
    return results


def is_scalar(x):
    """By behaviour: only a scalar can grow under an in-place operator."""
    if not isinstance(x, xp.Array):
        return not isinstance(x, np.ndarray)
    try:
        x += np.zeros(2, x.dtype)
    except ValueError:
        return False
    return True


def zero_dimensional(result):
    parts = result if isinstance(result, (tuple, list)) else [result]
    return [each for each in parts if getattr(each, "shape", None) == ()]


def differences(device, pairs):
    """The calls that both libraries serve with results of different kinds, and how many ran."""
    wrong, count = [], 0
    for name, ours, theirs in pairs:
        given = samples(partial(xp.asarray, device=device)), samples(np.asarray)
        for letters in ARGUMENTS.split():
            try:
                want = zero_dimensional(theirs(*(copy.copy(given[1][each]) for each in letters)))
                if not want or (len(letters) > getattr(theirs, "nin", len(letters))):
                    continue
                got = zero_dimensional(ours(*(copy.copy(given[0][each]) for each in letters)))
            except (TypeError, ValueError, IndexError, AttributeError, ZeroDivisionError):
                continue  # Most combinations suit neither library.
            count += len(got)
            if any(is_scalar(a) != is_scalar(b) for a, b in zip(got, want)):
                wrong.append(f"{name}({letters})")
    return wrong, count


@pytest.mark.filterwarnings("ignore")
@pytest.mark.usefixtures("as_default")
@pytest.mark.parametrize(
    ("ours", "theirs", "least"),
    [(xp, np, 900), (xp.linalg, np.linalg, 20), (xp.special, scipy.special, 200)],
    ids=["main", "linalg", "special"],
)
def test_functions_give_scalars_where_numpy_does(device, ours, theirs, least):
    names = [name for name in ours.__all__ if callable(getattr(theirs, name, None))]
    pairs = [(name, getattr(ours, name), getattr(theirs, name)) for name in names]
    # Some of NumPy's own objects, such as set_printoptions, would change global settings.
    own = [each for each in pairs if not isinstance(each[1], type) and each[1] is not each[2]]
    wrong, count = differences(device, own)
    assert wrong == [] and count > least


@pytest.mark.filterwarnings("ignore")
def test_methods_give_scalars_where_numpy_does(device):
    def call(name, x, *arguments):
        found = getattr(x, name)
        return found(*arguments) if callable(found) else found

    names = [name for name in dir(xp.Array) if name[0] != "_" and hasattr(np.ndarray, name)]
    wrong, count = differences(device, [(n, partial(call, n), partial(call, n)) for n in names])
    assert wrong == [] and count > 100


@pytest.mark.usefixtures("as_default")
@each_line(
    "v[0]; M[1, k]; M[K, K]; v[K]; v[0, ...]; v[k, ...]; v[K, ...]; z[()]; z[...]; s[()]; s[...];"
    "next(iter(v)); -z; z + z; z < 1; v @ v; divmod(z, 2)[1]; abs(z); round(s, 1);"
    "xp.zeros(()); xp.full((), s); xp.asarray(3); xp.array(s); xp.asarray(s, dtype='float32');"
    "s.astype('float32'); z.astype('float32'); s.view('int64'); z.view('int64');"
    "copy.copy(s); copy.copy(z); copy.deepcopy(s); copy.deepcopy(z);"
    "pickle.loads(pickle.dumps(s)); pickle.loads(pickle.dumps(z)); xp.einsum('i,i', v, v);"
    "xp.einsum('ii', M); xp.tensordot(v, v, 1); xp.sum(v, out=z); xp.unstack(v)[0];"
    "xp.random.default_rng(0).normal(); xp.random.default_rng(0).integers(5);"
    "xp.random.default_rng(0).uniform(); xp.random.default_rng(0).choice(v);"
    "xp.random.default_rng(0).random(); xp.random.default_rng(0).standard_normal();"
    "xp.random.default_rng(0).choice(3); xp.random.default_rng(0).normal(size=());"
    "xp.random.default_rng(0).random(()); xp.random.default_rng(0).random(out=z)"
)
def test_expressions_give_scalars_where_numpy_does(device, line):
    got, want = (names["r"] for names in run_both(device, f"r = {line}"))
    assert got.shape == () and is_scalar(got) == is_scalar(want)


@pytest.mark.parametrize("name", IN_PLACE.split())
def test_in_place_operators_leave_a_scalar_as_it_was(device, name):
    before = xp.asarray([6, 1], device=device)[0]
    update = getattr(operator, f"i{name}")
    assert_same(update(before, 2), update(np.int64(6), 2))
    assert_same(
        update(before, [1, 2] if name != "mul" else np.array([1, 2])), update(6, np.r_[1, 2])
    )
    assert int(before) == 6


@each_line(
    "r = k\nr += 0.5; r = z\nr += 1; r = v[1, ...]\nr *= 2; r = s\nr += v\nr += 1;"
    "r = xp.asarray(s)\nr += 1; r = s[...]\nr += 1; r = s[None]\nr += 1; r = s.ravel()\nr += 1;"
    "r = s.reshape(1, 1)\nr[0] = 5; r = xp.expand_dims(s, 0)\nr -= 1; r = c.real\nr += 1;"
    "r = xp.asarray(z)\nr += 1; r = z[None]\nr += 1; r = xp.broadcast_arrays(s, z)[0]\nr += 1;"
    "r = M[k]\nr[0] = 7; r = M[:, xp.argmax(v) - 1]\nr += 1; r = M[K]\nr[0] = 7;"
    "r = M[k, ..., k]\nr += 1; r = v\nr[k] += s; r = v[0]\nv += 1"
)
def test_writes_reach_what_they_reach_in_numpy(device, line):
    got, want = run_both(device, line)
    for name in "rvMszkKc":
        assert_same(got[name], want[name])


def test_a_running_total_keeps_its_history(device):
    total, history = 0, []
    for value in xp.asarray([2.0, 3, 5], device=device):
        total += value
        history.append(total)
    assert_same(xp.stack(history), [2, 5, 10])


def test_a_scalar_can_be_written_on_request(device):
    s = xp.sum(xp.ones(2, device=device))
    s[...] = 5
    xp.add(s, 1, out=s)
    shared = xp.asarray(s, copy=False)
    shared += 1
    assert float(s) == 7 and is_scalar(s)


def test_numpy_gets_a_copy_of_a_scalar(device):
    s = xp.sum(xp.ones(2, device=device))
    with host_copy_warning(device):
        host = np.asarray(s)
    host += 1
    assert (float(s), float(host)) == (2, 3)


def test_a_scalar_repeats_a_sequence(device):
    count = xp.count_nonzero(xp.ones(2, device=device))
    assert [[0] * count, count * [0], count * (1,), "a" * count] == [[0, 0], [0, 0], (1, 1), "aa"]
    items = same = [7]
    items *= count
    assert same == [7, 7]
    assert_same([3] * xp.asarray(count), [6])
    assert_same([3] + count, [5])  # noqa: RUF005
    with pytest.raises(TypeError):
        [3] * (count / 2)


def test_gradients_pass_through_rebound_scalars(device):
    def total(x):
        first = result = x[0]
        result *= x[1]
        copied = xp.asarray(result)
        copied += first
        return copied + result[None][0]

    assert_same(xp.grad(total)(xp.asarray([2.0, 3], device=device)), [7, 4])
