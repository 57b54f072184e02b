"""Fits a decaying wave with heavy-tailed noise, by SciPy's L-BFGS and value_and_grad."""

import numpy as np
from scipy.optimize import minimize

import gparray as xp

TRUTH = {"height": 2.0, "decay": 0.4, "frequency": 3.0, "noise": 0.1}
FREEDOM = 4


def wave(t, height, decay, frequency):
    return height * xp.exp(-decay * t) * xp.cos(frequency * t)


def loss(logarithms, t, observed):
    """Student's negative log-likelihood. Fitting logarithms keeps the parameters positive."""
    *shape, noise = xp.exp(logarithms)
    residuals = (observed - wave(t, *shape)) / noise
    return xp.log(noise) + (FREEDOM + 1) / 2 * xp.mean(xp.log1p(residuals**2 / FREEDOM))


t = xp.linspace(0, 5, 200_000)
errors = TRUTH["noise"] * np.random.default_rng(0).standard_t(FREEDOM, t.size)
observed = wave(t, TRUTH["height"], TRUTH["decay"], TRUTH["frequency"]) + errors
loss_and_gradient = xp.value_and_grad(loss)


def objective(logarithms):
    """The data stay on the device. Only the parameters, the loss and its gradient travel."""
    value, gradient = loss_and_gradient(logarithms, t, observed)
    return float(value), xp.to_numpy(gradient)


fit = minimize(objective, np.log([1, 1, 2.5, 1]), jac=True, method="L-BFGS-B")
assert fit.success, fit.message
print(f"Converged on {t.device} after {fit.nfev} evaluations")
for (name, true), found in zip(TRUTH.items(), np.exp(fit.x)):
    print(f"{name:>9} {found:.4f}, truly {true}")
np.testing.assert_allclose(np.exp(fit.x), list(TRUTH.values()), rtol=0.01)
