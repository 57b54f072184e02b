"""Compares two runs of a program: what each returned, and what it left in its arguments."""

import math

import numpy as np

Outputs = dict[str, np.ndarray]
_SAMPLE_SIZE = 10_007


def relative_error(got: np.ndarray, want: np.ndarray) -> float:
    """The error's norm over that of ``want``. NaN and infinities must match exactly."""
    if got.shape != want.shape:
        return math.inf
    if want.dtype.kind not in "fc" and np.array_equal(got, want):
        return 0.0
    is_finite = np.isfinite(want)
    if not np.array_equal(got[~is_finite], want[~is_finite], equal_nan=True):
        return math.inf
    got, want = got[is_finite], want[is_finite].astype(np.promote_types(want.dtype, float))
    if np.array_equal(got, want):
        return 0.0
    scale = np.abs(want).max()  # Dividing by it keeps the squares from overflowing.
    if not scale or not np.isfinite(got).all():
        return math.inf
    return float(np.linalg.norm((got - want) / scale) / np.linalg.norm(want / scale))


def find_difference(got: Outputs, want: Outputs, tolerance: float, *, dtypes: bool) -> str | None:
    """Describes the first output that differs. With ``dtypes``, they must be equal too."""
    if got.keys() != want.keys():
        return f"gives {list(got)}, not {list(want)}"
    if not any(each.dtype.kind in "fc" for each in want.values()):
        tolerance = 0  # Beside floats, rounding may change a count.
    for name, theirs in want.items():
        ours = got[name]
        if ours.shape != theirs.shape or (dtypes and ours.dtype != theirs.dtype):
            return f"{name} is {ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}"
        if not (error := relative_error(ours, theirs)) <= tolerance:
            return f"{name} has a relative error of {error:.1e}"
    return None


def find_unmatched(got: Outputs, want: Outputs, tolerance: float) -> str | None:
    """For a JAX port, which returns what NumPy writes in place, in an order of its own."""
    for name, ours in got.items():
        if not any(relative_error(ours, theirs) <= tolerance for theirs in want.values()):
            return f"{name} matches none of NumPy's outputs"
    return None


def sample(x: np.ndarray) -> np.ndarray:
    """Elements from all over an array, few enough to send to another process."""
    if x.size <= _SAMPLE_SIZE:
        return x
    return x.flat[np.random.default_rng(0).integers(x.size, size=_SAMPLE_SIZE)]
