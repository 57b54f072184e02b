"""NumPy's files and text, and the other names that involve the host."""

import io
import warnings

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import assert_same, each_dtype, grid, host_copy_warning

UNNAMED = dtypes.NARROW - {dtypes.FLOAT16}


@each_dtype(dtypes.ANY - UNNAMED)
def test_a_saved_array_is_numpys_file(dtype, device, tmp_path):
    x, host = grid(device, 2, 3, dtype=dtype)
    xp.save(tmp_path / "ours", x.T)
    np.save(tmp_path / "theirs", host.T)
    assert (tmp_path / "ours.npy").read_bytes() == (tmp_path / "theirs.npy").read_bytes()
    loaded = xp.load(tmp_path / "ours.npy", device=device)
    assert (loaded.device, loaded.strides) == (device, host.T.strides)
    assert_same(loaded, host.T)


@each_dtype(UNNAMED)
@pytest.mark.parametrize("save", [xp.save, xp.savez, xp.savez_compressed])
def test_a_dtype_that_the_format_cannot_name_is_refused(save, dtype, device, tmp_path):
    path = tmp_path / ("old.npy" if save is xp.save else "old.npz")
    path.write_text("kept")
    x, host = grid(device, 3, dtype=dtype)
    for given in (x, host, [x, x]):
        with pytest.raises(TypeError, match=f"cannot record the dtype {dtype}"):
            save(path, given)
    assert path.read_text() == "kept"


@pytest.mark.parametrize("save", [xp.savez, xp.savez_compressed])
def test_archives(save, device, tmp_path):
    x, host = grid(device, 2, 3)
    save(tmp_path / "run", x, rows=[x[0], x[1]], total=x.sum(), title="heat")
    with xp.load(tmp_path / "run.npz", device=device) as archive:
        assert sorted(archive) == sorted(archive.files) == ["arr_0", "rows", "title", "total"]
        assert "rows" in archive and archive.get("other") is None
        for name, want in {"arr_0": host, "rows": host, "total": host.sum()}.items():
            assert archive[name].device == device
            assert_same(archive[name], want)
        assert type(archive["title"]) is np.ndarray and archive["title"] == "heat"
    with pytest.raises(AttributeError):  # NumPy's error for a closed archive.
        archive["rows"]


def test_load_refuses_pickles_unless_asked(tmp_path):
    xp.save(tmp_path / "settings", {"steps": 3})
    with pytest.raises(ValueError, match="allow_pickle=False"):
        xp.load(tmp_path / "settings.npy")
    assert xp.load(tmp_path / "settings.npy", allow_pickle=True).item() == {"steps": 3}


def test_a_write_to_a_mapped_file_is_never_lost(device, tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.arange(3))
    assert_same(xp.load(path, "r", device=device), np.arange(3))
    if device != "cpu":
        with pytest.raises(ValueError, match="needs a copy"):
            xp.load(path, "r+", device=device)
        return
    xp.load(path, "r+", device=device)[...] = 7
    assert np.load(path).tolist() == [7, 7, 7]


@pytest.mark.parametrize("dtype", [np.float64, np.int32, xp.bfloat16, xp.float8_e4m3fn])
def test_text_files(dtype, device):
    x, host = grid(device, 3, 2, dtype=dtype)
    ours, theirs = io.StringIO(), io.StringIO()
    xp.savetxt(ours, x, "%g", delimiter=",", header="p,q")
    np.savetxt(theirs, host, "%g", delimiter=",", header="p,q")
    assert ours.getvalue() == theirs.getvalue()
    for read in (xp.loadtxt, xp.genfromtxt):
        columns = read(ours.getvalue().splitlines(), delimiter=",", unpack=True, device=device)
        assert columns.device == device
        assert_same(columns, host.T.astype(float))


def test_text_with_gaps_and_records(device):
    assert_same(xp.genfromtxt(["1,,3"], delimiter=",", device=device), [1, np.nan, 3])
    table = xp.genfromtxt(["p q", "1 2", "3 4"], names=True, device=device)
    assert type(table) is np.ndarray and table["q"].tolist() == [2, 4]
    with pytest.raises(ValueError, match="could not convert"):
        xp.loadtxt(["1 one"], device=device)


def test_fromfile(device, tmp_path):
    np.arange(4, dtype=">i2").tofile(tmp_path / "raw")
    assert_same(xp.fromfile(tmp_path / "raw", ">i2", offset=2, device=device), [1, 2, 3], np.int16)


def test_vectorize_runs_on_the_host_and_says_so(device):
    def clamp(value, limit=1):
        """Branches in Python."""
        return (value, 0) if value < limit else (limit, 1)

    x, host = grid(device, 2, 3, dtype=np.float32)
    with host_copy_warning(device, "vectorize calls Python"):
        got = xp.vectorize(clamp)(x, limit=x[1])
    for ours, theirs in zip(got, np.vectorize(clamp)(host, limit=host[1]), strict=True):
        assert ours.device == device
        assert_same(ours, theirs)
    assert xp.vectorize(clamp).__doc__ == "Branches in Python."


@pytest.mark.filterwarnings("ignore::gparray.HostCopyWarning")
def test_vectorize_takes_numpys_options_and_functions_that_call_gparray(device):
    x, host = grid(device, 2, 3, dtype=float)

    @xp.vectorize(otypes=["f4"], excluded={"by"})
    def grow(value, by):
        return xp.square(value) + by[0]

    assert_same(grow(x, by=[1, 2]), (host**2 + 1).astype("f4"))
    assert_same(xp.vectorize(np.dot, signature="(n),(n)->()")(x, x[0]), host @ host[0])


def test_errstate_and_seterr_act_on_numpy_and_refuse_to_raise(device):
    before, x = np.geterr(), xp.zeros(1, device=device)
    with xp.errstate(divide="ignore", invalid="ignore"), warnings.catch_warnings(action="error"):
        assert xp.isnan(x / 0) and np.float64(1) / 0 == np.inf
    old = xp.seterr("ignore")
    assert set(xp.geterr().values()) == {"ignore"}
    xp.seterr(**old)
    for request in (xp.errstate, xp.seterr):
        with pytest.raises(ValueError, match="over='raise' would have no effect"):
            request(over="raise")
    assert np.geterr() == before


def test_cupys_helpers(device):
    x, host = grid(device, 2, 3)
    copy = xp.asnumpy(x.T)
    assert type(copy) is np.ndarray and copy.flags.c_contiguous
    assert_same(copy, host.T)
    assert xp.asnumpy(host) is host and xp.asnumpy([x, x]).shape == (2, 2, 3)
    assert xp.get_array_module(host, x) is xp and xp.get_array_module(host, 1) is np


@pytest.mark.filterwarnings("ignore::gparray.HostCopyWarning")
def test_numpys_assertions_take_our_arrays(device):
    x, host = grid(device, 3)
    xp.testing.assert_allclose(x, host)
    with pytest.raises(AssertionError):
        xp.testing.assert_array_equal(x, x + 1)


def test_numpys_polynomial_series_take_our_arrays(device):
    nodes, weights = xp.polynomial.legendre.leggauss(3)
    assert float(xp.sum(xp.asarray(nodes, device=device) ** 4 * weights)) == pytest.approx(0.4)
    x, _ = grid(device, 5, dtype=float)
    with host_copy_warning(device):
        assert xp.polynomial.polynomial.polyfit(x, 1 + 2 * x, 1) == pytest.approx([1, 2])
