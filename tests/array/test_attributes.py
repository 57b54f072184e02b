"""The attributes and methods that an array shares with NumPy's and CuPy's."""

import io
import pickle
from unittest import mock

import numpy as np
import pytest

import gparray as xp
from gparray._backends.registry import get_backend
from tests.support import assert_same, each_line, grid, host_copy_warning

LAYOUTS = ["t", "t.T", "t[::-1, :, 1::2]", "t[0, 0]", "t[:, :0]", "t[1, 1, 1, ...]"]
FLAGS = "C F O W A X C_CONTIGUOUS F_CONTIGUOUS CONTIGUOUS FORTRAN FNC FORC OWNDATA WRITEABLE"


def both(device, code, dtype=np.int64):
    """An array ``t`` and what the code makes of it, for gparray and for NumPy."""
    x, host = grid(device, 2, 3, 4, dtype=dtype)
    return [(t, eval(code, {"t": t, "np": np_})) for t, np_ in ((x, xp), (host.copy(), np))]


@each_line("""
t; t.T; t[1:][0]; t[:, ::2]; t[:1, :1]; t[:, :0]; t.reshape(-1); t.view("u1"); t.real; t + 1;
t.copy("F"); t.T.flatten(); t.T.ravel(); t.swapaxes(0, 1); np.broadcast_to(t, (2, 2, 3, 4));
np.zeros((2, 3), order="F"); t.astype("f4", "F"); np.expand_dims(t.T, 1); t.T.copy()
""")
def test_flags_and_base(line, device):
    (x, got), (host, want) = both(device, line)
    assert [got.flags[key] for key in FLAGS.split()] == [want.flags[key] for key in FLAGS.split()]
    assert repr(got.flags) == repr(want.flags)
    assert (got.base is None, got.base is x) == (want.base is None, want.base is host)


def test_the_writeable_flag(device):
    x, host = grid(device, 4)
    x.flags.writeable = False
    view = x[1:]
    for code in ("x[0] = 1", "x += 1", "view.fill(1)", "x.flat[:] = 1", "x.byteswap(True)"):
        with pytest.raises(ValueError, match="writeable flag"):
            exec(code, {"x": x, "view": view})
    assert_same(x, host)
    with pytest.raises(ValueError, match="its base"):
        view.setflags(write=True)
    x.flags["WRITEABLE"] = view.flags.writeable = True
    view[0] = 9
    assert x.tolist() == [0, 9, 2, 3]
    repeated = xp.broadcast_to(x, (2, 4))
    repeated.setflags(write=False)
    with pytest.raises(ValueError, match="broadcast"):
        repeated.setflags(write=True)


@pytest.mark.parametrize("layout", LAYOUTS)
@each_line(
    "0; -1; 30; ...; (); (0,); s[1:9:2]; s[::-1]; [0, -1]; [[0], [0]]; [40]; m; (0, 0)", "key"
)
def test_flat_reads_and_writes(layout, key, device):
    for value in (-1, [[-1, -2], [-3, -4]], [-1.5, -2, -3], []):
        (x, ours), (host, theirs) = both(device, layout)
        index = eval(key, {"s": np.s_, "m": np.arange(theirs.size) % 3 == 0})
        try:
            want = theirs.flat[index]
        except IndexError:
            with pytest.raises(IndexError):
                ours.flat[index] = -1
            assert_same(x, host)
            continue
        got = ours.flat[index]
        if key != "()" and (value == -1 or isinstance(want, np.ndarray)):
            ours.flat[index] = theirs.flat[index] = value
        assert_same(got, want)
        assert_same(x, host)


def test_flat_iterates_and_compares(device):
    (_, x), (_, host) = both(device, "t[0, :2].T")
    ours, theirs = x.flat, host.flat
    assert ours.base is x and iter(ours) is ours and len(ours) == 8
    for got, want in zip(ours, theirs, strict=True):
        assert (int(got), ours.index, ours.coords) == (want, theirs.index, theirs.coords)
    for code in ("a == 1", "a != 1", "a < 4", "a <= a", "a > 4", "a >= 4", "a.copy()"):
        assert_same(eval(code, {"a": x.flat}), eval(code, {"a": host.flat}))
    with host_copy_warning(device):
        assert_same(np.asarray(x.flat), host.ravel())
    for each in (x, host):
        each.flat[::3] += 10
        each.flat[1:] = each.flat
        each[1:].flat = [7, 8, 9, 10]
    assert_same(x, host)


@pytest.mark.parametrize("dtype", ["?", "i2", "f8", "c8"])
def test_byteswap(dtype, device):
    for layout in LAYOUTS if device == "cpu" else LAYOUTS[2:3]:
        (x, ours), (host, theirs) = both(device, layout, dtype)
        assert ours.byteswap().tobytes() == theirs.byteswap().tobytes()
        assert ours.byteswap(inplace=True) is ours
        theirs.byteswap(inplace=True)
        assert x.tobytes() == host.tobytes()


@each_line("""
t.put([1, -1, 5], [7, 8]); t.T.put([30], 1, mode="wrap"); (t % 2).choose([t, -1]);
(t % 3).choose(t, -1, mode="clip"); t.compress([True, False, True], 1); t.compress([0, 1]);
t.view(np.ndarray); t[0, 0, 1].take([0, -1], 0); t.take([], mode="wrap");
np.take_along_axis(t, t[0, 1], None);
t.take([5, -9], 2, mode="wrap"); t.take([5], None, None, "clip");
t[..., ::-1].partition([0, 1, 2]); t.T[::-1].partition(range(4), 0); (-t).argpartition([0, 1, 2], 1)
""")
def test_methods(line, device):
    (x, got), (host, want) = both(device, line)
    assert_same(x, host)
    if want is None:
        assert got is None
    else:
        assert_same(got, want)


def test_raw_bytes_and_records_are_viewed_on_the_host(device):
    x, host = grid(device, 2, 2)
    for dtype in ("V8", [("a", "i8"), ("b", "i8")]):
        with host_copy_warning(device):
            assert np.array_equal(x.view(dtype), host.view(dtype))
    with pytest.raises(TypeError, match="not a gparray dtype"):
        x.view("U2")


def test_get_and_set(device):
    (_, x), (_, host) = both(device, "t.T")
    for got, order in [(x.get(), "C"), (x.get(order="A"), "F"), (x.to_numpy(), "F")]:
        assert type(got) is np.ndarray and got.flags[order] and got.flags.writeable
        assert_same(got, host)
    out = np.zeros_like(host)
    assert x.get(out=out) is out
    x.set(out * 2)
    assert_same(x, host * 2)
    for bad, error in [(host.tolist(), TypeError), (host / 1, TypeError), (host[0], ValueError)]:
        with pytest.raises(error, match=r"^set"):
            x.set(bad)
        with pytest.raises(error, match=r"^get"):
            x.get(out=bad)
    assert_same(x, host * 2)


def test_matplotlib_copies_an_array_once(device):
    from matplotlib.figure import Figure

    x, backend = xp.linspace(0, 1, 100, device=device), get_backend(device)
    with (
        mock.patch.object(backend, "download", wraps=backend.download) as download,
        mock.patch.object(xp.Array, "__iter__", side_effect=AssertionError),
    ):
        assert Figure().subplots().hist(x, 2)[0].tolist() == [50, 50]
    assert download.call_count == 1


def test_files(device, tmp_path):
    (_, x), (_, host) = both(device, "t.T")
    for separator in ("", ","):
        x.tofile(tmp_path / "raw", separator)
        assert_same(np.fromfile(tmp_path / "raw", np.int64, sep=separator), host.ravel())
    x.dump(tmp_path / "pickle")
    x.dump(file := io.BytesIO())
    for stored in (x.dumps(), file.getvalue(), (tmp_path / "pickle").read_bytes()):
        assert pickle.loads(stored).device == device
        assert_same(pickle.loads(stored), host)


def test_an_object_that_defines_only_inequality_is_asked(device):
    class Even:
        def __ne__(self, other):
            return other % 2 == 1

    x, host = grid(device, 4)
    with host_copy_warning(device):
        assert_same(x != Even(), host != Even())
