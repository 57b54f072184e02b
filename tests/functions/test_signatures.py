"""Every name of the standard, with array-api-strict's signature; and array-api-compat's helpers."""

import inspect

import array_api_compat as compat
import array_api_strict as strict
import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same

LINALG_NAMES = {*strict.linalg.__all__, "eig", "eigvals"}
NAMESPACES = [
    (
        xp,
        strict,
        [n for n in strict.__all__ if "strict" not in n.lower() and n != "ArrayAPIStrictFlags"],
    ),
    (xp.linalg, strict.linalg, LINALG_NAMES),
    (xp.fft, strict.fft, strict.fft.__all__),
    (
        xp.Array,
        type(strict.asarray(0)),
        [n for n in vars(type(strict.asarray(0))) if n.startswith("__") or not n.startswith("_")],
    ),
    (
        type(xp.__array_namespace_info__()),
        type(strict.__array_namespace_info__()),
        ["capabilities", "default_device", "default_dtypes", "devices", "dtypes"],
    ),
]
# Python's own, or array-api-strict's beyond the standard.
NOT_STANDARD = {
    "__new__",
    "__array__",
    "__buffer__",
    "__release_buffer__",
    "__annotations__",
    "__dict__",
    "__weakref__",
    "__firstlineno__",
    "__static_attributes__",
    "__getstate__",
    "__setstate__",
}
NAMES = [
    pytest.param(ours, theirs, name, id=f"{ours.__name__}.{name}")
    for ours, theirs, names in NAMESPACES
    for name in sorted(set(names) - NOT_STANDARD)
]


@pytest.mark.parametrize(("ours", "theirs", "name"), NAMES)
def test_name_and_signature(ours, theirs, name):
    got, want = getattr(ours, name), getattr(theirs, name)
    if not inspect.isfunction(want):
        return
    given = list(inspect.signature(got).parameters.values())
    for place, wanted in enumerate(inspect.signature(want).parameters.values()):
        if (name, wanted.name) == ("to_device", "stream"):  # As the standard has it.
            wanted = wanted.replace(kind=wanted.KEYWORD_ONLY)
        if wanted.kind is wanted.KEYWORD_ONLY:
            (found,) = (each for each in given if each.name == wanted.name)
        else:
            found = given[place]
        if wanted.kind is wanted.POSITIONAL_ONLY or wanted.name == "self":
            assert found.kind <= found.POSITIONAL_OR_KEYWORD
        else:
            assert found.name == wanted.name
            assert found.kind in (wanted.kind, found.POSITIONAL_OR_KEYWORD)  # As in NumPy.
        # array-api-strict marks some missing arguments with an object of its own.
        if isinstance(wanted.default, (type(None), int, float, str)):
            assert found.default == wanted.default
        given[given.index(found)] = (
            found.replace(default=None) if found.kind != found.VAR_POSITIONAL else found
        )
    assert all(each.default is not each.empty or each.kind == each.VAR_POSITIONAL for each in given)


def test_the_names_cover_the_standard():
    assert strict.__array_api_version__ == xp.__array_api_version__
    assert (len(LINALG_NAMES), len(strict.fft.__all__)) == (25, 14)
    results = {f"{name}Result" for name in ("Eig", "Eigh", "Lstsq", "QR", "Slogdet", "SVD")}
    assert set(xp.linalg.__all__) == {*LINALG_NAMES, *results, *np.linalg.__all__}
    assert set(xp.fft.__all__) == {*strict.fft.__all__, *np.fft.__all__}


def test_array_api_compat(device):
    x = xp.ones((2, 3), device=device)
    assert compat.is_array_api_obj(x)
    assert compat.array_namespace(x, 1.0, None, x.T) is xp
    assert (compat.device(x), compat.size(x)) == (device, 6)
    moved = compat.to_device(x, "cpu")
    assert compat.device(moved) == "cpu"
    assert compat.device(compat.to_device(moved, compat.device(x))) == device
    assert_same(moved, [[1.0] * 3] * 2)
    with pytest.raises(TypeError):
        compat.array_namespace(x, strict.asarray(1))


@pytest.mark.parametrize(
    "module", [xp, xp.linalg, xp.fft, xp.special, xp.random], ids=lambda m: m.__name__
)
def test_every_function_has_a_signature_and_a_docstring(module):
    borrowed = [name for name in module.__all__ if getattr(module, name) is vars(np).get(name)]
    members = [getattr(module, name) for name in module.__all__ if name not in borrowed]
    functions = [each for each in members if callable(each) and not isinstance(each, type)]
    assert functions
    for function in functions:
        assert inspect.signature(function).return_annotation is not inspect.Signature.empty
        assert function.__doc__


def test_asking_whether_an_array_is_lazy_leaves_it_pending(device):
    x = xp.asarray([[1.0] * 50] * 40, device=device)
    for pending in (xp.exp(x), xp.exp(x).T, xp.exp(x)[:, :7], xp.exp(x + 1) - xp.mean(x, axis=0)):
        with xp.profile() as profile:
            for _ in range(20):
                assert not compat.is_lazy_array(pending)
                iter(pending)
        assert max(kernel.bytes_written for kernel in profile.kernels) < x.nbytes // 10
