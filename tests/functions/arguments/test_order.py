"""NumPy's ``order`` argument gives NumPy's values, strides and views."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid

pytestmark = pytest.mark.usefixtures("as_default")

LAYOUTS = ["t", "t.T", "t.transpose(1, 2, 0)", "t[:, ::2]", "t.T[::-1]", "t[0]", "t[0, 0, 0, ...]"]


def long_strides(x):
    return [stride for extent, stride in zip(x.shape, x.strides) if extent > 1]


@each_line("""
np.zeros((2, 3, 4), int, o); np.ones((2, 3), order=o); np.full((2, 3), 7, None, o);
np.eye(2, 3, 1, order=o); np.empty((3, 2), bool, o) | True;
np.ndarray((2, 3), bool, order=o) | True;
np.zeros_like(x, order=o); np.ones_like(x, "f4", o, True, (3, 2, 5)); np.full_like(x, 3, order=o);
np.zeros_like(x, order=o, shape=(4, 2)); np.zeros_like(x, order=o, shape=5); np.copy(x, o);
np.array(x, order=o); np.array(x, order=o, copy=None); np.array(x, order=o, copy=False);
np.asarray(x, None, o); np.asarray(x, order=o, copy=False); np.asarray([[1, 2], [3, 4]], order=o);
x.copy(o); x.astype("f4", o); x.astype(x.dtype, o, copy=False); x.ravel(o); np.ravel(x, o);
x.flatten(o); x.reshape(-1, order=o); np.reshape(x, (1, -1), o); x.reshape(-1, order=o, copy=False);
np.frombuffer(x.tobytes(o), x.dtype)
""")
def test_order(line, device):
    for layout in LAYOUTS:
        x, host = (eval(layout, {"t": t}) for t in grid(device, 2, 3, 4))
        for order in ("C", "F", "A", "K", "f", None, "X", 1):
            ours = {"np": xp, "x": x, "o": order}
            try:
                want = eval(line, {"np": np, "x": host, "o": order})
            except (TypeError, ValueError) as error:
                with pytest.raises(type(error), match=r"order|copy"):
                    eval(line, ours)
                continue
            got, trial = eval(line, ours), (layout, order)
            assert_same(got, want)
            assert long_strides(got) == long_strides(want), trial
            assert np.shares_memory(got, x) == np.shares_memory(want, host), trial
