"""Every mode of pad, with its arguments, agrees with NumPy."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, random_values

OPTIONS = """
mode="constant", constant_values=2.5; mode="constant", constant_values=((1, 2), (3, 4));
mode="edge";
mode="wrap"; mode="reflect", reflect_type="even"; mode="symmetric";
mode="reflect", reflect_type="odd";
mode="symmetric", reflect_type="odd"; mode="linear_ramp"; mode="linear_ramp", end_values=(5, 1.5);
mode="linear_ramp", end_values=((1, 2), (3, 4)); mode="maximum"; mode="minimum", stat_length=2;
mode="mean"; mode="mean", stat_length=((1, 2), (9, 1.7)); mode="median";
mode="median", stat_length=(2, 3)
"""


@each_line(OPTIONS)
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_mode_agrees_with_numpy(device, line, dtype):
    options = eval(f"dict({line})")
    cases = [((4, 5), 1), ((3, 2), ((7, 0), (2, 11))), ((1, 3), (2, 3))]
    for shape, widths in cases if device == "cpu" else cases[1:2]:
        x = abs(random_values(np.dtype(dtype), 20)[: np.prod(shape)]).reshape(shape)
        for arrange in (lambda y: y, lambda y: y.T):
            got = xp.pad(arrange(xp.asarray(x, device=device)), widths, **options)
            wanted = np.pad(arrange(x), widths, **options)
            assert_same(got, wanted, ulps=4 * (options["mode"] == "mean" and dtype is np.float32))
            assert got.strides == wanted.strides


def test_widths_by_axis_and_a_function_as_the_mode(device):
    def mark(line, widths, axis, options):
        line[: widths[0]] = options["value"] + axis + line[widths[0]]

    x = np.arange(6).reshape(2, 3)
    a = xp.asarray(x, device=device)
    assert_same(xp.pad(a, {-1: (1, 2)}), np.pad(x, ((0, 0), (1, 2))))
    assert_same(xp.pad(a, (1, 2), mark, value=10), np.pad(x, (1, 2), mark, value=10))
    assert_same(xp.pad(a, 1, "empty")[1:-1, 1:-1], x)


@pytest.mark.parametrize("mode", ["edge", "reflect", "mean", "maximum", "linear_ramp"])
def test_an_empty_axis_can_be_kept_but_not_extended(device, mode):
    x = xp.zeros((0, 2), device=device)
    assert xp.pad(x, ((0, 0), (1, 2)), mode).shape == (0, 5)
    with pytest.raises(ValueError, match="empty axis 0"):
        xp.pad(x, 1, mode)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "nearest"}, "not supported"),
        ({"mode": "edge", "stat_length": 1}, "unsupported keyword.*stat_length"),
        ({"mode": "reflect", "reflect_type": "both"}, "'even' or 'odd'"),
        ({"mode": "maximum", "stat_length": (1, 0)}, "stat_length of 0"),
        ({"mode": "mean", "stat_length": -1}, "negative"),
        ({"mode": "linear_ramp", "end_values": (1, 2, 3)}, "no pair"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        xp.pad(xp.ones(3), 1, **options)
