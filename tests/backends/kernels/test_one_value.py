"""A reduction that is fused into its own row has one value, for its elements and when stored."""

from functools import partial

import numpy as np
import pytest

import gparray as xp
from gparray._backends.lowering import split_at_reductions
from tests.backends.kernels import host_compiler
from tests.backends.kernels.recording import record

# Shapes and axes whose lanes are part of a warp, a warp or several, and lie along or across rows.
LAYOUTS = {
    "small": ((20, 30), 1),
    "short_rows": ((300, 30), 1),
    "rows": ((40, 250), 1),
    "long_rows": ((12, 2000), 1),
    "cached_rows": ((5, 5001), 1),
    "columns": ((250, 64), 0),
    "few_columns": ((900, 6), 0),
    "short_columns": ((12, 600), 0),
}
REDUCTIONS = [
    *((name, "float64") for name in ("var", "std", "sum", "mean", "prod", "max", "argmin")),
    *((name, "complex128") for name in ("var", "sum", "prod")),
    *((name, "float32") for name in ("var", "sum")),
]


def fused(name, dtype, layout, device):
    """What each element saw, and the stored result."""
    shape, axis = LAYOUTS[layout]
    parts = np.random.default_rng(0).normal(size=(2, *shape))
    data = parts[0] + 1j * parts[1] if dtype == "complex128" else parts[0]
    data = 1 + data / 100 if name == "prod" else data
    x = xp.asarray(data.astype(dtype), device=device, copy=True)
    result = getattr(xp, name)(x * 1.0, axis=axis, keepdims=True)
    seen = xp.where(x == x, result, 0)
    xp.evaluate(seen, result)
    return seen, result


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("name", "dtype"), REDUCTIONS)
def test_on_the_device(name, dtype, layout, device):
    seen, result = map(xp.to_numpy, fused(name, dtype, layout, device))
    assert (seen == result).all()


def test_built_by_the_host_compiler(tmp_path):
    def first(*arguments):
        return fused(*arguments)[0]

    cases = [
        (*each, layout) for each in [("var", "float64"), ("prod", "float64")] for layout in LAYOUTS
    ]
    runs = {case: record(partial(first, *case))[-1] for case in cases}
    variants = [run.launch.variant for run in runs.values()]
    assert all(len(split_at_reductions(each.program).passes) == 2 for each in variants)
    assert {(each.is_across, each.is_resident) for each in variants} >= {
        (False, False),
        (False, True),
        (True, True),
    }
    entries = host_compiler.build(list(runs.values()), tmp_path)
    for case, run in runs.items():
        host_compiler.execute(run, entries)
        program, (shape, axis) = run.launch.variant.program, LAYOUTS[case[-1]]
        seen, result = (
            each.view(program.dtype_of(program.outputs[0])) for each in run.memories[-2:]
        )
        assert (seen.reshape(shape) == np.expand_dims(result, axis)).all(), case
