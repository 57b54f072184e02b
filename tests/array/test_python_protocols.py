"""Python's built-in functions and comparisons give what they give for NumPy's arrays."""

import math
import operator
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid, host_copy_warning


@pytest.mark.parametrize("compare", [operator.eq, operator.ne])
@pytest.mark.parametrize("other", [None, "auto", b"1", object(), ..., lambda: 0], ids=type)
def test_nothing_equals_what_is_no_number(device, compare, other):
    x, host = grid(device, 2, 3)
    assert_same(compare(x, other), compare(host, other))
    assert_same(compare(other, x), compare(other, host))
    assert bool(compare(x[0, 0], other)) == compare(0, other)
    assert other not in x
    with pytest.raises(TypeError):
        operator.lt(x, other)


@pytest.mark.parametrize("compare", [operator.eq, operator.ne])
@pytest.mark.parametrize(
    "other", [Fraction(4), mock.ANY, len, {1: 2}, [0, None, 2], np.array(["0", "1", "2"])], ids=type
)
def test_objects_are_compared_with_each_element(device, compare, other):
    x, host = grid(device, 2, 3)
    with host_copy_warning(device):
        result = compare(x, other)
    assert result.device == device
    assert_same(result, compare(host, other))


@each_line(
    "bytes(x); bytes(x.T); bytes(x[0]); bytes(x[0, 2]); bytes(x[0, 1] / 2); bytes(x[:0]);"
    "int.from_bytes(x[0]); bytearray(x[1].astype('uint8')); 4 in x; 9 in x; [3, 9, 9] in x;"
    "[int(each) for each in reversed(x[1])]; math.floor(x[1, 0] / -2); math.ceil(x[1, 0] / 2);"
    "math.trunc(x[1, 0] / -2); round(x[1, 2] / 2); f'{x[1, 0]:03d}'; f'{x[1, 0] / 8:.1%}';"
    "'%d' % x[1, 1]; hex(x[1, 1]); list(range(x[0, 2])); int(divmod(7, x[0, 2])[1])"
)
def test_built_ins(device, line):
    got, want = (eval(line, {"x": each, "math": math}) for each in grid(device, 2, 3))
    assert got == want and type(got) is type(want)


def test_an_axis_error_is_numpys(device):
    with pytest.raises(np.exceptions.AxisError, match="sum: axis 3") as caught:
        xp.sum(xp.ones(2, device=device), axis=3)
    assert isinstance(caught.value, IndexError) and isinstance(caught.value, ValueError)
