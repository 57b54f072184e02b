import itertools

import ml_dtypes
import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import INF, NAN, assert_same, each_dtype


def test_dtypes_are_numpys():
    assert len(dtypes.ALL_DTYPES) == 17
    for dtype in dtypes.ALL_DTYPES:
        assert getattr(xp, dtype.name) is dtype.type


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        (np.float32, "float32"),
        ("float32", "float32"),
        (float, "float64"),
        (int, "int64"),
        (bool, "bool"),
        (">i2", "int16"),
        ("bfloat16", "bfloat16"),
        (np.dtype("c8"), "complex64"),
    ],
)
def test_dtype_spellings(spelling, name, device):
    dtype = xp.empty(1, dtype=spelling, device=device).dtype
    assert isinstance(dtype, np.dtype) and dtype == np.dtype(name)


@pytest.mark.parametrize("spelling", [str, object, "float33", "M8[s]", 4, ml_dtypes.int4])
def test_unknown_dtypes(spelling):
    with pytest.raises(TypeError, match="not a gparray dtype"):
        xp.empty(1, dtype=spelling)


def test_promotion_follows_numpy():
    known = [*dtypes.STANDARD_DTYPES, dtypes.FLOAT16]
    for a, b in itertools.product(known, known):
        assert xp.result_type(a, b) == np.result_type(a, b)
        assert xp.can_cast(a, b) == np.can_cast(a, b)
    for dtype, number in itertools.product(known, [True, 1, 1.0, 1j]):
        assert xp.result_type(number, dtype) == np.result_type(dtype, number)


def test_promotion_of_narrow_floats():
    for a, b in itertools.permutations(dtypes.NARROW, 2):
        assert xp.result_type(a, b) == xp.float32
        assert xp.result_type(a, xp.int8, 1.5) == a
        assert xp.result_type(a, xp.int32) == xp.float64


def test_promotion_ignores_order():
    for triple in itertools.combinations(dtypes.ALL_DTYPES, 3):
        assert len({xp.result_type(*order) for order in itertools.permutations(triple)}) == 1


def test_isdtype():
    assert xp.isdtype(xp.bfloat16, "real floating")
    assert xp.isdtype(xp.uint8, ("bool", xp.uint8))
    assert not xp.isdtype(xp.bool, "numeric")
    with pytest.raises(ValueError, match="unknown kind"):
        xp.isdtype(xp.int8, "integer")


def test_limits():
    info = xp.finfo(xp.float8_e4m3fn)
    assert (info.bits, info.eps, info.max, info.smallest_normal) == (8, 0.125, 448, 2**-6)
    assert xp.finfo(xp.empty(1, dtype=xp.complex64)).dtype == xp.float32
    assert (xp.iinfo(xp.uint64).max, xp.iinfo("int8").min) == (2**64 - 1, -128)
    with pytest.raises(ValueError, match="int8"):
        xp.finfo(xp.int8)
    with pytest.raises(ValueError, match="float32"):
        xp.iinfo(xp.float32)


@each_dtype(dtypes.INTEGRAL)
def test_floats_saturate_as_integers(dtype, device):
    x = xp.asarray([NAN, INF, -INF, 1e30, -1e30, 2.9, -0.9], dtype=xp.float32, device=device)
    low, high = dtypes.INTEGER_RANGES[dtype]
    assert xp.to_numpy(xp.astype(x, dtype)).tolist() == [0, high, low, high, low, 2, 0]


def test_narrowing_cast_rounds_and_overflows(device):
    x = xp.asarray([4097.0, 1e6, 1e-9], dtype=xp.float32, device=device)
    assert_same(xp.astype(xp.astype(x, xp.float16), xp.float32) * 2, [8192, INF, 0])
    assert_same(xp.astype(x, xp.float8_e4m3fn), [NAN, NAN, 0])


def test_astype_copies_unless_told_not_to(device):
    x = xp.ones(2, device=device)
    assert xp.astype(x, xp.float64, copy=False) is x
    assert xp.astype(x, xp.int8, copy=False, device="cpu").device == "cpu"
    xp.astype(x, xp.float64)[0] = 5
    assert_same(x, [1, 1])
    with pytest.raises(TypeError, match="imaginary"):
        xp.astype(x * 1j, xp.float64)
