"""Arrays and public objects as pickles. The files in ``stored/`` must load for good."""

import copy
import inspect
import io
import pickle
import pkgutil

import joblib
import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.public import public_objects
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


RELEASED_OBJECTS = STORED / "public_objects_1.pickle"


def test_released_functions_and_classes_load_as_todays():
    named = pickle.loads(RELEASED_OBJECTS.read_bytes())["named"]
    assert len(named) == 410
    assert [name for name, obj in named.items() if obj is not pkgutil.resolve_name(name)] == []


@pytest.mark.parametrize("loader", ["pickle", "joblib"])
def test_released_objects_load_before_gparray_is_imported(loader):
    code = f"""
import pkgutil, sys, {loader}
assert "gparray" not in sys.modules
named = {loader}.load(open({str(RELEASED_OBJECTS)!r}, "rb"))["named"]
print(sum(obj is pkgutil.resolve_name(name) for name, obj in named.items()))
"""
    assert run_python(code) == "410"


@pytest.mark.parametrize(
    "name",
    [
        "_api.elementwise log1p",
        "_api.special.gamma psi",
        "_api.numpy_names.least_squares LstsqResult",
        "_api.dlpack CopyNeededError",
        "_api.host_data NotNumbersError",
    ],
)
def test_an_old_module_can_be_the_first_import(name):
    module, attribute = name.split()
    stored = f"cgparray.{module}\n{attribute}\n.".encode()
    assert run_python(f"import pickle; print(pickle.loads({stored!r}).__name__)") == attribute


def test_released_instances_work():
    old = pickle.loads(RELEASED_OBJECTS.read_bytes())["instances"]
    assert (old["cpu"], old["gpu"].type) == (xp.Device("cpu"), "cuda")
    assert old["finfo"] == xp.finfo(old["finfo"].dtype)
    assert old["iinfo"] == xp.iinfo(old["iinfo"].dtype)
    assert old["info"].devices()[0] == "cpu"
    assert isinstance(old["memory"], xp.MemoryInfo)
    assert isinstance(old["kernel"], xp.KernelRecord)
    assert f"kernels: {len(old['profile'].kernels)}" in repr(old["profile"])
    assert isinstance(old["unique_all"], xp.UniqueAllResult)
    assert isinstance(old["eigh"], xp.linalg.EighResult)
    assert isinstance(old["svd"].S, xp.Array)
    assert old["bound_draw"](size=3).shape == (3,)
    assert float(old["bound_sum"]()) == 2
    assert isinstance(old["axis_error"], np.exceptions.AxisError)
    assert str(old["axis_error"]) == old["axis_error"].args[0]


def test_an_old_module_has_no_other_attributes():
    with pytest.raises(AttributeError, match="no_such_function"):
        pickle.loads(b"cgparray._api.elementwise\nno_such_function\n.")
    with pytest.raises(TypeError, match="built-in"):
        inspect.getfile(pkgutil.resolve_name("gparray._api.elementwise"))


class PublicUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("gparray._"), f"{module}.{name} is in a private module"
        return super().find_class(module, name)


def through_public_names(obj, protocol):
    return PublicUnpickler(io.BytesIO(pickle.dumps(obj, protocol))).load()


@pytest.mark.parametrize("protocol", [2, 5])
def test_functions_classes_and_methods_pickle_under_public_names(protocol):
    for name, obj in public_objects().items():
        if not isinstance(obj, property):
            assert through_public_names(obj, protocol) is obj, name


def test_results_pickle_under_public_names(device):
    x = xp.eye(2, device=device)
    with xp.profile() as profile:
        xp.evaluate(x + 1)
    results = [x, xp.sum(x), x.sum, device, profile, profile.kernels[0], xp.memory_info(device)]
    results += [xp.finfo(x), xp.iinfo(xp.int8), xp.__array_namespace_info__()]
    results += [f(x) for f in (xp.unique_all, xp.unique_counts, xp.unique_inverse)]
    results += [getattr(xp.linalg, name)(x) for name in ("eigh", "qr", "slogdet", "svd")]
    results += [xp.linalg.eig(x.to_device("cpu")), xp.linalg.lstsq(x, x)]
    results += [xp.random.default_rng(0), xp.random.default_rng(0).normal, xp.HostCopyWarning("")]
    for result in results:
        assert type(through_public_names(result, 5)) is type(result)


@pytest.mark.parametrize(
    "name",
    [
        "gparray.log1p",
        "gparray.matmul",
        "gparray.outer",
        "gparray.linalg.outer",
        "gparray.linalg.EighResult",
        "gparray.fft.rfft",
        "gparray.special.erf",
        "gparray.Device",
        "gparray.Array.cumsum",
        "gparray.random.Generator.normal",
    ],
)
def test_objects_print_under_their_public_names(name):
    obj = pkgutil.resolve_name(name)
    assert f"{obj.__module__}.{obj.__qualname__}" == name
