"""Runs the layout cases, the list kernel or the routines, for compute-sanitizer."""

import os
import sys

import cupy
import numpy as np

import gparray as xp
from gparray._backends.cuda.limits import SMALL_ELEMENTS
from tests.backends.kernels.cases import (
    DRAW_CASES,
    EIGEN_CASES,
    JOIN_CASES,
    LAYOUT_CASES,
    SORT_CASES,
)
from tests.backends.kernels.fused_cases import FUSED_CASES
from tests.backends.kernels.recording import small_below
from tests.backends.kernels.reduction_cases import REDUCE_LAYOUT_CASES
from tests.backends.launch.statement_programs import run_statements
from tests.backends.routines.sanitizer_cases import ROUTINE_CASES, check_routines
from tests.support import assert_same


def run_own_kernels():
    os.environ["GPARRAY_QUEUE"] = "0"
    cases = LAYOUT_CASES + JOIN_CASES + SORT_CASES + REDUCE_LAYOUT_CASES + FUSED_CASES + EIGEN_CASES
    cases += DRAW_CASES
    for elements, chosen in [(0, cases), (SMALL_ELEMENTS, LAYOUT_CASES)]:
        with small_below(elements, "cuda"):
            for case in chosen:
                assert_same(case.call("cuda"), xp.to_numpy(case.call("cpu")), ulps=case.ulps)
    print(f"{len(cases)} cases agree with the cpu device")


def run_list_kernel():
    with xp.profile() as profile:
        arrays, _ = run_statements(0, 1000, xp, xp.asarray, cupy.from_dlpack)
    for got, wanted in zip(arrays, run_statements(0, 1000, np, np.array, np.asarray)[0]):
        np.testing.assert_allclose(xp.to_numpy(got), wanted, rtol=1e-4, atol=1e-6)
    print(f"{sum(each.listed for each in profile.kernels)} listed statements agree with NumPy")


def run_routines():
    os.environ["GPARRAY_QUEUE"] = "0"
    check_routines("cuda")
    print(f"{len(ROUTINE_CASES)} routines agree with NumPy")


if __name__ == "__main__":
    # The pool rounds sizes up and packs arrays together, which would hide an overrun.
    cupy.cuda.set_allocator(None)
    {"own": run_own_kernels, "list": run_list_kernel, "routines": run_routines}[sys.argv[1]]()
