from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gparray as xp
from gparray._core import dtypes
from tests.strategies import seeded, shapes, values, views
from tests.support import assert_same, each_dtype, grid, kernels_of, random_values


@st.composite
def keys(draw, shape):
    """Any mix of entries. Most are valid, and NumPy decides which."""
    generator = np.random.default_rng(draw(st.integers(0, 2**16)))
    common = draw(shapes(1, 2, max_side=3))
    entries, axis = [], 0
    while axis < len(shape) and draw(st.integers(0, 5)):
        extent = shape[axis]
        kind = draw(
            st.sampled_from(["array"] * 3 + ["mask", "int", "slice", "none", "bool", "..."])
        )
        taken = 1
        if kind == "array":
            size = [n if draw(st.booleans()) else 1 for n in common[draw(st.integers(0, 1)) :]]
            entry = generator.integers(-extent, max(extent, 1), size)
            entry = draw(st.sampled_from([entry, entry.astype(np.int8), entry.tolist()]))
        elif kind == "mask":
            taken = draw(st.integers(1, len(shape) - axis))
            entry = generator.random(shape[axis : axis + taken]) < 0.6
        elif kind == "int":
            entry = draw(st.integers(-extent, max(extent - 1, 0)))
        elif kind == "slice":
            entry = draw(st.slices(extent))
        elif kind == "...":
            entry, taken = ..., draw(st.integers(0, len(shape) - axis))
        else:
            entry, taken = None if kind == "none" else draw(st.booleans()), 0
        entries.append(entry)
        axis += taken
    return tuple(entries)


@seeded(300)
@given(data=st.data())
def test_any_key_follows_numpy(data, device):
    shape = data.draw(shapes(1, 4, min_side=data.draw(st.sampled_from([0, 1, 2, 2])), max_side=4))
    key = data.draw(keys(shape))
    host = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    x = data.draw(views(host, device))
    ours = tuple(
        data.draw(views(entry, device)) if isinstance(entry, np.ndarray) else entry for entry in key
    )
    try:
        want = host[key]
    except IndexError:
        with pytest.raises(IndexError):
            x[ours]
        with pytest.raises(IndexError):
            x[ours] = 1
        assert_same(x, host)
        return
    assert_same(x[ours], want)
    fitting = [n if data.draw(st.booleans()) else 1 for n in want.shape]
    value = data.draw(values(fitting[data.draw(st.integers(0, want.ndim)) :], np.int32))
    for each, given_as in [(-7, -7), (value, data.draw(views(value, device)))]:
        host[key], x[ours] = each, given_as
        assert_same(x, host)


@each_dtype(dtypes.ANY)
def test_every_dtype_keeps_its_bits(dtype, device):
    host = random_values(dtype, 500)
    x, order = xp.asarray(host, device=device, copy=True), np.random.default_rng(0).permutation(500)
    assert_same(x[order], host[order])
    assert_same(x[order < 200], host[order < 200])
    x[order], host[order] = x, host.copy()
    assert_same(x, host)


def test_a_repeated_index_keeps_the_last_value(device):
    indices = np.random.default_rng(0).integers(-50, 50, (1000, 1000))
    x, host = grid(device, 60, dtype=np.complex128)
    assigned = np.arange(indices.size).reshape(indices.shape) * (1 + 1j)
    x[indices.T] = assigned.T
    host[indices.T.ravel()] = assigned.T.ravel()
    assert_same(x, host)


def test_overlapping_values_and_indices_are_read_first(device):
    host = np.random.default_rng(0).permutation(1_000_000)
    x, want = xp.asarray(host, device=device, copy=True), host.copy()
    x[x] = x[::-1]
    want[host] = host[::-1]
    assert_same(x, want)
    flags, host = xp.asarray(host % 3 == 0, device=device, copy=True), host % 3 == 0
    flags[flags[::-1]] = False
    assert_same(flags, host & ~host[::-1])


@pytest.mark.parametrize("bad", [4, -5, 2**63 - 1, -(2**63), np.uint64(2**64 - 1)])
def test_an_index_out_of_range_changes_nothing(bad, device):
    x, host = grid(device, 2, 4)
    columns = xp.asarray([0, 1, bad], dtype=np.asarray(bad).dtype, device=device)
    attempts = [
        lambda: x[:, columns],
        lambda: x[[0, 1, 0], columns],
        lambda: x[:0, columns],
        lambda: x.__setitem__((0, columns), 9),
        lambda: x.__setitem__((..., columns), [7, 8, 9]),
        lambda: xp.take(x, columns, axis=1),
        lambda: xp.take_along_axis(x, columns[None], axis=1),
    ]
    for attempt in attempts:
        with pytest.raises(IndexError, match=f"index {bad} is out of range for axis 1 of size 4"):
            attempt()
    assert_same(x, host)
    assert int(columns[2]) == bad


def test_an_empty_axis_has_no_valid_index(device):
    x = xp.zeros((3, 0), device=device)
    for attempt in (lambda: x[:, [0]], lambda: xp.take_along_axis(x, [[0]], axis=1)):
        with pytest.raises(IndexError, match="size 0"):
            attempt()
    assert x[:, []].shape == (3, 0)


def test_masked_assignment_of_one_value_reads_nothing_back(device):
    x, host = grid(device, 4, 5, dtype=np.float32)
    row = x[0] * -1
    read = mock.Mock()
    reads = mock.patch.multiple(x._backend, download=read, read_bytes=read)
    with reads, xp.profile() as profile:
        x[x > 17] = -0.0
        x[:, row < -3] = x[1, 1]
        x[x[:, 0] == 5] = row
        xp.evaluate(x)
    assert read.call_count == 0 and len(profile.kernels) == 4
    host[host > 17] = -0.0
    host[:, 4] = 6
    host[1] = -np.arange(5.0)
    assert_same(x, host)


def test_bad_assignments_change_nothing(device):
    x, host = grid(device, 2, 3)
    with pytest.raises(ValueError, match=r"shape \(3,\) to a selection of \(2,\)"):
        x[x > 3] = [1, 2, 3]
    with pytest.raises(TypeError, match="imaginary"):
        x[[0]] = np.ones(3, complex)
    with pytest.raises(ValueError, match="broadcast view"):
        xp.broadcast_to(x, (2, 2, 3))[[0]] = 1
    assert_same(x, host)


def test_indices_on_another_device(gpu):
    with pytest.raises(ValueError, match="different devices"):
        xp.ones(3, device=gpu)[xp.asarray([0], device="cpu")]


def test_take_flattens_without_an_axis(device):
    x, host = grid(device, 2, 3)
    assert_same(xp.take(x.T, [[4, -1]]), np.take(host.T, [[4, -1]]))
    assert_same(xp.take(x, 1, axis=1), host[:, 1])


def test_host_data_joins_the_device_of_the_indices(device):
    counts, host = xp.asarray([1, 0], device=device), np.array([5, 6])
    results = [xp.take(host, counts), xp.take_along_axis(host, counts), xp.repeat(host, counts)]
    for result, want in zip(
        [*results, xp.diff(host, append=counts)], [[6, 5], [6, 5], [5], [1, -5, -1]]
    ):
        assert result.device == device
        assert_same(result, want)


def test_a_mask_is_counted_once_until_it_changes(device):
    x, host = grid(device, 12)
    mask = x % 3 == 0
    xp.evaluate(x[mask])
    kernels, _ = kernels_of(lambda: x[mask])
    assert not any("cumulative_sum" in kernel.operations for kernel in kernels)
    assert_same(x[mask[::-1]], host[(host % 3 == 0)[::-1]])
    for change in (
        "mask[1] = True",
        "mask[:6] = False",
        "mask |= x > 9",
        "mask[[0]] = True",
        "mask[mask] = x[mask] > 6",
    ):
        x[mask]
        exec(change, {"mask": mask, "x": x})
        assert_same(x[mask], host[xp.to_numpy(mask)])
    alias = xp.from_dlpack(
        type(
            "Producer",
            (),
            {"__dlpack__": mask.__dlpack__, "__dlpack_device__": mask.__dlpack_device__},
        )()
    )
    x[mask]
    alias[...] = True
    assert_same(x[mask], host)
