"""Finite differences, which run on the cpu device."""

import numpy as np

import gparray as xp

STEP = 1e-4


def on(device, *arrays):
    return [xp.asarray(each, device=device, copy=True) for each in arrays]


def slope(function, step=STEP):
    """At 0, from five points."""
    near, far = (function(k * step) - function(-k * step) for k in (1, 2))
    return (8 * near - far) / (12 * step)


def jacobian_product(function, arrays, cotangent):
    """What a pullback should give, one element at a time."""
    gradients = [np.zeros(each.shape) for each in arrays]
    for place, gradient in enumerate(gradients):
        for index in np.ndindex(gradient.shape):

            def moved(distance, place=place, index=index):
                shifted = [np.array(each) for each in arrays]
                shifted[place][index] += distance
                return np.sum(xp.to_numpy(function(*on("cpu", *shifted))) * cotangent)

            gradient[index] = slope(moved)
    return gradients


def assert_close(got, want, tolerance=1e-7):
    got = xp.to_numpy(got)
    assert got.shape == np.shape(want)
    np.testing.assert_allclose(got, want, tolerance, tolerance, equal_nan=False)


def check_pullback(function, arrays, device):
    generator, primals = np.random.default_rng(1), on(device, *arrays)
    result, pullback = xp.vjp(function, *primals)
    assert_close(result, xp.to_numpy(function(*on("cpu", *arrays))), 1e-12)
    cotangent = generator.standard_normal(result.shape)
    gradients = pullback(*on(device, cotangent))
    for got, want in zip(gradients, jacobian_product(function, arrays, cotangent), strict=True):
        assert (got.device, got.dtype) == (device, np.float64)
        assert_close(got, want)


def check_second_order(function, arrays, device):
    """Compares a product with the Hessian to the change of the gradient along a line."""
    places = range(len(arrays))
    gradient = xp.grad(lambda *given: xp.sum(xp.sin(function(*given))), places)
    line = [np.random.default_rng(place).standard_normal(arrays[place].shape) for place in places]

    def along_line(*given):
        return sum(xp.sum(each * way) for each, way in zip(gradient(*given), line))

    def moved(distance):
        shifted = [np.asarray(each + distance * way) for each, way in zip(arrays, line)]
        return np.concatenate(
            [xp.to_numpy(each).ravel() for each in gradient(*on("cpu", *shifted))]
        )

    products = xp.grad(along_line, places)(*on(device, *arrays))
    got = np.concatenate([xp.to_numpy(each).ravel() for each in products])
    assert_close(got, slope(moved, 1e-5), 1e-6)


def check_along_line(function, arrays, device):
    """Compares the gradient of a weighted sum to its change along a line through each array."""
    generator = np.random.default_rng(2)
    result, pullback = xp.vjp(function, *on(device, *arrays))
    assert_close(result, xp.to_numpy(function(*on("cpu", *arrays))), 1e-9)
    weights = generator.standard_normal(result.shape)
    for place, gradient in enumerate(pullback(*on(device, weights))):
        way = generator.standard_normal(gradient.shape)

        def moved(distance, place=place, way=way):
            shifted = [x + distance * way if k == place else x for k, x in enumerate(arrays)]
            return np.sum(xp.to_numpy(function(*on("cpu", *shifted))) * weights)

        assert_close(xp.sum(gradient * way), slope(moved, 1e-5), 1e-6)
