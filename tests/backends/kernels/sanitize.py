"""Runs the layout cases for compute-sanitizer, as docs/development.md shows."""

import cupy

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
from tests.support import assert_same

if __name__ == "__main__":
    # The pool rounds sizes up and packs arrays together, which would hide an overrun.
    cupy.cuda.set_allocator(None)
    cases = LAYOUT_CASES + JOIN_CASES + SORT_CASES + REDUCE_LAYOUT_CASES + FUSED_CASES + EIGEN_CASES
    cases += DRAW_CASES
    for elements, chosen in [(0, cases), (SMALL_ELEMENTS, LAYOUT_CASES)]:
        with small_below(elements, "cuda"):
            for case in chosen:
                assert_same(case.call("cuda"), xp.to_numpy(case.call("cpu")), ulps=case.ulps)
    print(f"{len(cases)} cases agree with the cpu device")
