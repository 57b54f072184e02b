"""Random views, overlapping writes and indexing, against finite differences along a line."""

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import on, slope

SIDE = 4


def random_view(generator, x):
    """Of a matrix, with a shape that depends on the generator alone."""
    x = [x, x.T, x[::-1], xp.reshape(x, (SIDE, SIDE))[:, ::-1]][generator.integers(4)]
    first, second = generator.integers(0, 2, 2)
    return x, x[first : first + 3, second : second + 3], x[first::2], x[second, ...]


def run(seed, x):
    generator = np.random.default_rng(seed)
    pool = [x, xp.cos(x), xp.ones_like(x)]
    for _ in range(14):
        kind, action = generator.integers(4), generator.integers(11)
        chosen = [pool[place] for place in generator.integers(len(pool), size=3)]
        (a, *_), (b, *_), (c, *_) = views = [random_view(generator, each) for each in chosen]
        target, source, other = (each[kind] for each in views)
        rows, mask = generator.integers(-SIDE, SIDE, SIDE), generator.random(a.shape) < 0.5
        if action == 0:
            pool.append(xp.tanh(a * b + c[1]))
        elif action == 1:
            pool.append(xp.exp(xp.sin(a[rows])) / (2 + b * b))
        elif action == 2:
            pool.append(xp.where(mask, a, xp.mean(b, axis=0)))
        elif action == 3:
            pool.append(xp.sin(a @ b / SIDE))
        elif action == 4:
            target[...] = source
        elif action == 5:
            target *= xp.cos(source)
        elif action == 6:
            target -= source * xp.sin(other)
        elif action == 7:
            a[rows] = b
        elif action == 8:
            a[mask] = b[mask]
        elif action == 9:
            target[...] = 0.5
        else:
            xp.evaluate(a) if kind else xp.synchronize()
    weights = generator.standard_normal((len(pool), SIDE, SIDE))
    return xp.sum(xp.sin(xp.stack(pool)) * weights)


def check(seed, device):
    x, line = np.random.default_rng(seed).standard_normal((2, SIDE, SIDE))

    def value(x):
        return run(seed, xp.asarray(x, copy=True))

    def along_line(function):
        return lambda x: xp.sum(xp.grad(function)(x) * line)

    for lower in (value, along_line(value)):
        want = slope(lambda by, lower=lower: float(lower(*on("cpu", x + by * line))), 1e-5)
        assert float(along_line(lower)(*on(device, x))) == pytest.approx(want, 1e-6, 1e-6), seed


@pytest.mark.parametrize("is_fused", [True, False])
@pytest.mark.parametrize("batch", range(4))
def test_first_and_second_derivatives(batch, is_fused, device, request):
    count = 1 if device != "cpu" else 50 if request.config.getoption("--long") else 2
    with xp.fusion(is_fused):
        for seed in range(batch * count, (batch + 1) * count):
            check(seed, device)
