"""Arrays as pickles. The files in ``stored/`` were written once, and must load for good."""

import copy
import pickle

import joblib
import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import ROOT, assert_same, each_dtype, edge_values, grid, kernels_of, run_python

STORED = ROOT / "tests" / "stored"


@each_dtype(dtypes.ANY)
def test_round_trip_keeps_every_bit(dtype, device):
    host = edge_values(dtype)
    for protocol in (0, 2, 5):
        loaded = pickle.loads(pickle.dumps(xp.asarray(host, device=device), protocol))
        assert (loaded.device, loaded.dtype, loaded.tobytes()) == (device, dtype, host.tobytes())


def test_views_store_their_own_elements_in_their_order(device):
    x, host = grid(device, 30, 40, 50)
    for view in (
        lambda a: a.transpose(1, 2, 0),
        lambda a: a[::-2, 3],
        lambda a: a[0, 0, 0, ...],
        lambda a: a[:, :0],
    ):
        stored = pickle.dumps(view(x + 1))
        loaded = pickle.loads(stored)
        assert len(stored) < loaded.nbytes + 400
        assert_same(loaded, view(host + 1))
    assert pickle.loads(pickle.dumps(x.T)).strides == x.T.strides
    repeated = pickle.loads(pickle.dumps(xp.broadcast_to(x[0, 0], (2, 50))))
    repeated[0] = 0
    assert_same(repeated[1], host[0, 0])


def test_neither_side_is_left_shared(device):
    x, _ = grid(device, 100)
    buffers = []
    loaded = pickle.loads(pickle.dumps(x, 5, buffer_callback=buffers.append), buffers=buffers)
    assert len(buffers) == 1
    (kernel,), _ = kernels_of(lambda: (x + loaded) * 2 + copy.deepcopy(x))
    assert not kernel.shared


def test_joblib_memory_maps(device, tmp_path):
    x, host = grid(device, 300, 40)
    joblib.dump({"x": x}, tmp_path / "x")
    loaded = joblib.load(tmp_path / "x", mmap_mode="r")["x"]
    loaded += 1
    assert_same(loaded, host + 1)


def test_format_1_loads_where_its_device_is_missing():
    arrays = pickle.loads((STORED / "format_1.pickle").read_bytes())
    default = xp.empty(0).device
    assert [arrays[name].device for name in ("cpu", "cuda:63")] == ["cpu", default]
    assert_same(arrays["cpu"], np.array([1.5, -0.0, np.inf], xp.bfloat16))
    assert_same(
        arrays["cuda:63"], np.arange(24, dtype=np.int16).reshape(2, 3, 4).transpose(1, 2, 0)
    )


def test_a_gpu_array_that_loads_on_the_cpu_still_names_its_gpu():
    code = """
import pickle, gparray as xp
for x in (xp.arange(3), xp.sum(xp.arange(3))):
    loaded = pickle.loads(pickle.dumps(x, 0).replace(b"Vcpu", b"Vcuda:0"))
    for _ in range(2):
        loaded = pickle.loads(pickle.dumps(loaded))
    names = [each.__reduce__()[1][1] for each in (loaded, loaded[...], loaded.copy(), loaded + 1)]
    before = loaded
    loaded += 1
    print(loaded.device, before.tolist(), *names)
"""
    assert run_python(code, CUDA_VISIBLE_DEVICES="").splitlines() == [
        "cpu [1, 2, 3] cuda:0 cpu cpu cpu",
        "cpu 3 cuda:0 cpu cpu cpu",
    ]


def test_newer_or_damaged_pickles_are_refused():
    restore, (version, *fields, data) = xp.ones(3, device="cpu").__reduce__()[:2]
    with pytest.raises(pickle.UnpicklingError, match=r"format 2, .* upgrade"):
        restore(version + 1, "anything")
    with pytest.raises(pickle.UnpicklingError, match="damaged: 23 bytes"):
        restore(version, *fields, data[1:])


def test_a_fitted_model_predicts_on_a_machine_without_a_gpu(device, tmp_path):
    import sklearn
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    host = np.random.default_rng(0).standard_normal((200, 5))
    x = xp.asarray(host, device=device, copy=True)
    with sklearn.config_context(array_api_dispatch=True):
        model = make_pipeline(StandardScaler(), LogisticRegression()).fit(
            x, 1 * (x[:, 0] > x[:, 1])
        )
        expected = model.predict(x).tolist()
    (tmp_path / "model").write_bytes(pickle.dumps((model, host)))
    code = f"""
import pickle, sklearn, gparray as xp
sklearn.set_config(array_api_dispatch=True)
model, host = pickle.load(open({str(tmp_path / "model")!r}, "rb"))
labels = model.predict(xp.asarray(host))
print(labels.device, labels.tolist())
"""
    assert run_python(code, CUDA_VISIBLE_DEVICES="") == f"cpu {expected}"
