"""Runs one call on NumPy's arrays and on ours, and says how the two differ."""

import warnings
from functools import cache

import numpy as np

import gparray as xp
from tests.differential.cases import SHAPES, draw

OPERAND_NAMES = {*SHAPES, *"srimkngd"}


class RefusedError(Exception):
    """One side raised, so there is nothing to compare."""


@cache
def _compiled(call):
    return compile(call, call, "eval")


def operands_of(call, random):
    names = sorted(OPERAND_NAMES.intersection(_compiled(call).co_names))
    operands = {name: draw(random, name) for name in names}
    return operands | ({"out": draw(random, "d")} if "out" in _compiled(call).co_names else {})


def describe(operands):
    def brief(each):
        if not isinstance(each, np.ndarray):
            return repr(each)
        return f"{each.dtype}{'' if each.flags.c_contiguous else ' in Fortran order'}"

    return ", ".join(f"{name}: {brief(each)}" for name, each in operands.items())


def _run(call, module, operands, place):
    """The call's result, and the arrays that it was given."""
    names = {k: place(v) if isinstance(v, np.ndarray) else v for k, v in operands.items()}
    arrays = [names[k] for k, v in operands.items() if isinstance(v, np.ndarray)]

    def out(*shape):
        arrays.append(place(np.zeros(shape, operands["out"])))
        return arrays[-1]

    code = _compiled(call if module is np else call.replace(", like=x", ""))
    return eval(code, names | {"np": module, "out": out}), arrays


def _has_no_right_answer(operands):
    """C leaves a negative float's cast to unsigned undefined, and NumPy's extremes wrap midway."""
    sources = [each.dtype for each in operands.values() if isinstance(each, np.ndarray)]
    if "d" in operands and operands["d"].kind == "u":
        return any(each.kind == "f" for each in sources)
    out = operands.get("out", np.dtype(float))
    return out.kind in "iu" and not all(
        np.can_cast(each, out) for each in sources if each.kind in "iu"
    )


def differences(call, module, operands, device):
    """``module`` stands for ``np`` in the call on our arrays."""
    if _has_no_right_answer(operands):
        raise RefusedError
    with warnings.catch_warnings(action="ignore"):
        # Discarding an imaginary part, and a cast that C leaves undefined, have no right answer.
        warnings.simplefilter("error", np.exceptions.ComplexWarning)
        warnings.filterwarnings("error", "invalid value encountered in cast")
        try:
            want, hosts = _run(call, np, operands, lambda each: each.copy("K"))
        except Exception as error:
            raise RefusedError from error
        try:
            got, arrays = _run(
                call, module, operands, lambda each: xp.asarray(each, device=device, copy=True)
            )
        except (TypeError, OverflowError) as error:
            raise RefusedError from error
        except ValueError as error:
            if "read-only host copy" not in str(error):
                raise
            raise RefusedError from error
        dtypes = [each.dtype for each in (*hosts, *_leaves(want)) if hasattr(each, "dtype")]
        precision = max((np.finfo(each).eps for each in dtypes if each.kind in "fc"), default=0)
        found = [] if len(_leaves(got)) == len(_leaves(want)) else ["the number of results"]
        for ours, theirs in zip(_leaves(got), _leaves(want)):
            found += _compare(ours, theirs, precision) or _compare_memory(
                ours, theirs, arrays, hosts
            )
        for ours, theirs in zip(arrays, hosts):
            found += [f"an argument's {each}" for each in _compare(ours, theirs, precision)]
        return found


def _leaves(result):
    if isinstance(result, (tuple, list)):
        return [leaf for each in result for leaf in _leaves(each)]
    return [result]


def _compare(ours, theirs, precision):
    if not isinstance(theirs, (np.ndarray, np.generic)):
        return [] if bool(ours == theirs) else [f"value {ours}, not {theirs}"]
    got = xp.to_numpy(ours)
    if (got.dtype, got.shape) != (theirs.dtype, theirs.shape):
        return [f"{got.dtype} {got.shape}, not {theirs.dtype} {theirs.shape}"]
    if got.dtype.kind in "fc":
        got, want = got.astype(complex), np.asarray(theirs, complex)
        tolerance = 16 * float(precision)
        if theirs.dtype.kind == "c" or theirs.dtype == np.float16:  # NumPy's overflow on the way.
            got = np.where(np.isfinite(want), got, want)
        scale = np.max(abs(want), where=np.isfinite(want), initial=0)
        is_right = np.allclose(got, want, tolerance, tolerance * scale, equal_nan=True)
    else:
        is_right = np.array_equal(got, theirs)
    return [] if is_right else [f"values {xp.to_numpy(ours).tolist()}, not {theirs.tolist()}"]


def _ravels_to_a_view(x):
    return np.shares_memory(x.ravel(), x)


def _compare_memory(ours, theirs, arrays, hosts):
    if not isinstance(theirs, (np.ndarray, np.generic)):
        return []
    found = []
    is_scalar = ours._is_scalar if isinstance(ours, xp.Array) else isinstance(ours, np.generic)
    if is_scalar != isinstance(theirs, np.generic):
        found.append("a scalar, not an array" if is_scalar else "an array, not a scalar")
    if isinstance(theirs, np.generic):
        return found
    for array, host in zip(arrays, hosts):
        if (is_view := np.shares_memory(ours, array)) != np.shares_memory(theirs, host):
            found.append("a view, not a copy" if is_view else "a copy, not a view")
    if theirs.flags.writeable and _ravels_to_a_view(theirs) and not _ravels_to_a_view(ours):
        found.append("ravel() is a copy, not a view")
    return found
