"""Fits a Gaussian process to noisy samples of a curve, by maximising its marginal likelihood."""

import math

import numpy as np
from scipy.optimize import minimize

import gparray as xp

COUNT, NOISE = 400, 0.2


def curve(t):
    return xp.sin(t) + 0.5 * xp.cos(2.3 * t)


def covariance(s, t, height, length):
    return height**2 * xp.exp(-0.5 * ((s[:, None] - t) / length) ** 2)


def factorise(logarithms, t):
    """The Cholesky factor of the samples' covariance. Logarithms keep the parameters positive."""
    height, length, noise = xp.exp(logarithms)
    return xp.linalg.cholesky(covariance(t, t, height, length) + noise**2 * xp.eye(t.size))


def loss(logarithms, t, observed):
    """The negative log-likelihood, for each sample."""
    factor = factorise(logarithms, t)
    whitened = xp.linalg.solve(factor, observed)
    return xp.mean(0.5 * whitened**2 + xp.log(factor.diagonal())) + 0.5 * math.log(2 * math.pi)


generator = np.random.default_rng(0)
t = xp.asarray(generator.uniform(0, 12, COUNT))
observed = curve(t) + NOISE * generator.standard_normal(COUNT)
loss_and_gradient = xp.value_and_grad(loss)


def objective(logarithms):
    value, gradient = loss_and_gradient(logarithms, t, observed)
    return float(value), xp.to_numpy(gradient)


fit = minimize(objective, np.zeros(3), jac=True, method="L-BFGS-B", bounds=[(-4, 3)] * 3)
assert fit.success, fit.message
height, length, noise = np.exp(fit.x).tolist()
print(f"Converged on {t.device} after {fit.nfev} evaluations")
print(f"height {height:.3f}, length {length:.3f}, noise {noise:.3f} (truly {NOISE})")

# The posterior at new points is normal, with this mean and standard deviation.
new = xp.linspace(0.5, 11.5, 200)
factor = factorise(xp.asarray(fit.x), t)
whitened = xp.linalg.solve(factor, covariance(t, new, height, length))
mean = xp.linalg.solve(factor, observed) @ whitened
deviation = xp.sqrt(height**2 - xp.sum(whitened**2, axis=0))
error = abs(mean - curve(new))
print(f"The mean is within {error.max():.3f} of the curve")
assert abs(noise - NOISE) < 0.02 and error.max() < 0.15 and xp.all(error < 4 * deviation)
