import operator

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, grid

ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "and",
    "or",
    "xor",
    "lshift",
    "rshift",
]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


@pytest.mark.parametrize("name", ARITHMETIC + COMPARISONS)
def test_plain_and_reflected(name, device):
    function = getattr(operator, f"__{name}__")
    a, b = np.array([1, 5, 3]), np.array([2, 3, 3])
    x = xp.asarray(a, device=device)
    for other, same in [
        (xp.asarray(b, device=device), b),
        (b, b),
        ([2, 3, 3], b),
        (3, 3),
        (np.int8(3), 3),
    ]:
        assert function(other, x).device == device
        assert_same(function(x, other), function(a, same))
        assert_same(function(other, x), function(same, a))


@pytest.mark.parametrize("name", ARITHMETIC)
def test_in_place_writes_through_views(name, device):
    function = getattr(operator, f"__i{name}__")
    x, host = grid(device, 4, 3, dtype=np.float32 if name == "truediv" else np.int32)
    view = x[::-2]
    assert function(view, [1, 2, 3]) is view
    function(host[::-2], [1, 2, 3])
    assert_same(x, host, ulps=name == "truediv")


@pytest.mark.parametrize("function", [abs, operator.neg, operator.pos, operator.invert])
def test_unary(function, device):
    assert_same(function(xp.asarray([-3, 4], device=device)), function(np.array([-3, 4])))


def test_in_place_keeps_dtype_and_shape(device):
    x, host = grid(device, 3)
    with pytest.raises(TypeError, match=r"float64.*int64"):
        x /= 2
    with pytest.raises(ValueError, match=r"\(2, 3\).*\(3,\)"):
        x += xp.ones((2, 3), dtype=xp.int64, device=device)
    assert_same(x, host)


def test_other_objects_get_their_turn(device):
    class Unit:
        def __rmul__(self, other):
            return "metres"

    x = xp.ones(2, device=device)
    assert x * Unit() == "metres"
    with pytest.raises(TypeError, match="unsupported operand"):
        x - "1"


def test_operands_on_different_devices(gpu):
    here, there = xp.ones(2, device="cpu"), xp.ones(2, device=gpu)
    with pytest.raises(ValueError, match="cpu and cuda:0"):
        here + there
    with pytest.raises(ValueError, match="different devices"):
        there[...] = here
    with pytest.raises(ValueError, match="different devices"):
        xp.where([True, False], here, there)
