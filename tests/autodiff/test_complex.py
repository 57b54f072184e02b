"""Derivatives of real functions that pass through complex numbers and Fourier transforms."""

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._ops import elementwise as ops
from gparray._runtime import apply
from tests.autodiff.differences import assert_close, check_along_line, check_second_order, on
from tests.autodiff.test_linalg import of_parts, sample
from tests.autodiff.test_records import INDIRECT


def check(function, shapes, device):
    """Checks a function of complex arrays to second order."""
    real = of_parts(xp, lambda _, *given: function(*given))
    arrays = [0.7 * each for each in sample(*[(2, *shape) for shape in shapes])]
    check_along_line(real, arrays, device)
    check_second_order(lambda *given: 0.2 * real(*given), arrays, device)


def takes_complex(record):
    try:
        inputs, output = record.rule("", [dtypes.COMPLEX128] * record.arity)
    except TypeError:
        return False
    return output in dtypes.FLOATING and all(each in dtypes.COMPLEX for each in inputs)


# Rounding to a scale takes a real one.
RECORDS = [
    each
    for each in ops.BY_NAME.values()
    if takes_complex(each) and each not in INDIRECT and not each.name.startswith("round_to")
]


@pytest.mark.parametrize("record", RECORDS, ids=lambda each: each.name)
def test_every_record_of_complex_numbers(record, device):
    check(lambda *given: apply(record, *given), [(12,)] * record.arity, device)


def by_parts(z):
    out = xp.zeros(z.shape, dtype=z.dtype, device=z.device)
    out.real[...] = z.imag**2
    out.imag[1:] = z.real[:-1]
    out[0] += z[2]
    return out * z


def overwriting(z):
    w = xp.exp(z)
    w.imag[0] = 1
    w[1, ::2] = z.real[0, ::2]
    w[[2, 2], [0, 1]] = z[0, :2]
    w *= z
    return w


FUNCTIONS = {
    "numbers": lambda z: (2 - 1j) * z**2 / (1j + z) + (-2.0) ** z + z**0.5j,
    "real operands": lambda z: z.real * z + z / z.imag + z.real**z + xp.exp(1j * z.imag),
    "angle": lambda z: xp.angle(z) + xp.round(z, 1),
    "parts": by_parts,
    "overwriting": overwriting,
    "pairs": lambda z: xp.exp((z.view(xp.float64) ** 2).view(xp.complex128)),
    "indices": lambda z: z[[0, 0, 2]] * z.T[::-1].T + z.imag[[1, 1, 0]],
    "mask": lambda z: z[z.real > 0],
    "joins": lambda z: xp.concat([z, z.real, xp.roll(z, 1, axis=0)]),
    "pad": lambda z: xp.pad(xp.tril(z), 2, "reflect") + xp.pad(z, 2, "edge"),
    "sums": lambda z: xp.sum(z, axis=0) * xp.mean(z) + xp.cumulative_sum(z, axis=1),
    "products": lambda z: xp.prod(z, axis=0) + xp.cumulative_prod(z, axis=1),
    "spread": lambda z: xp.var(z, axis=0) + xp.std(z.imag) + xp.linalg.norm(z),
    "norms": lambda z: xp.linalg.vector_norm(z, ord=3) + xp.linalg.matrix_norm(z, ord=1),
    "matmul": lambda z: z @ z.T + z.real @ z.T + xp.vecdot(z, z[::-1]),
    "einsum": lambda z: xp.einsum("ij,kj,k->i", z, z.conj(), z[:, 0]),
    "convolve": lambda z: xp.convolve(z.ravel(), z[0])[2:] + xp.correlate(z[0], z[1]).sum(),
    "sort": lambda z: xp.sort(z) + xp.max(z, axis=0),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions(name, device):
    check(FUNCTIONS[name], [(3, 4)], device)


def transform(ns, name, z, *options):
    takes_real = name.startswith(("r", "ih"))
    return getattr(ns.fft, name)(z.real if takes_real else z, *options)


TRANSFORMS = [
    (name, options)
    for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
    for options in [(), (7, 1, "ortho"), (2, -1, "forward")]
] + [
    (name, options)
    for name in ("fftn", "ifftn", "rfftn", "irfftn")
    for options in [(), ((5, 3), (2, 0), "ortho")]
]


@pytest.mark.parametrize(("name", "options"), TRANSFORMS, ids=str)
def test_fourier_transforms(name, options, device):
    check(lambda z: transform(xp, name, z, *options), [(2, 3, 4)], device)


@pytest.mark.parametrize(("name", "options"), TRANSFORMS, ids=str)
def test_fourier_transforms_against_pytorch(name, options, device):
    torch = pytest.importorskip("torch")

    def power(ns, x):
        return (abs(transform(ns, name, ns.exp(1j * x), *options) + 0.5j) ** 3).sum()

    (x,) = sample((2, 3, 4))
    tensor = torch.tensor(x, requires_grad=True)
    (want,) = torch.autograd.grad(power(torch, tensor), tensor)
    assert_close(xp.grad(power, 1)(xp, *on(device, x)), want.numpy())


def test_single_precision(device):
    gradient = xp.grad(lambda x: xp.sum(abs(xp.fft.rfft2(x) + xp.exp(1j * x[:, :3])) ** 3))
    (x,) = sample((3, 4))
    got = gradient(*on(device, x.astype(np.float32)))
    assert got.dtype == xp.float32
    assert_close(got, xp.to_numpy(gradient(*on("cpu", x))), 1e-4)


def test_corners_and_selections(device):
    (x,) = on(device, np.array([0.0, 4.0]))
    assert_close(xp.grad(lambda x: xp.sum(abs(1j * x) + xp.sign(1j * x).imag))(x), [0, 1])
    assert_close(xp.grad(lambda x: xp.sum(((1j * x) ** 2 + (1j * x) ** 0).real))(x), [0, -8])
    assert_close(xp.grad(lambda x: xp.sqrt(x + 0j)[1].real)(x), [0, 0.25])
    assert_close(xp.grad(lambda x: xp.sum(xp.log(x + 0j).real[[1, 1]]))(x), [0, 0.5])
    assert_close(xp.grad(lambda x: xp.sum(xp.log(x + 0j)[[1, 1]].real))(x), [0, 0.5])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: xp.sort(x, axis=0),
        lambda x: xp.median(x, axis=1),
        xp.median,
        lambda x: xp.quantile(x, [0.1, 0.55], axis=0),
        lambda x: xp.nanpercentile(x, 30, axis=-1),
    ],
)
def test_order_statistics_to_second_order(function, device):
    check_second_order(function, sample((5, 4)), device)
