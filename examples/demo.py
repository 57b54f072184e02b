"""Applies exp to a strided view on the default device, and checks it against NumPy."""

import numpy as np

import gparray as xp

host = np.random.default_rng(0).standard_normal((4096, 4096), np.float32)
x = xp.asarray(host, copy=True)

with xp.profile() as profile:
    y = xp.exp(x[::2, ::-1].T)
    xp.evaluate(y)

np.testing.assert_allclose(xp.to_numpy(y), np.exp(host[::2, ::-1].T), rtol=1e-6)
print(f"{y!r}\n\n{profile}\n")
print(f"exp(x[::2, ::-1].T) ran on {y.device} and agrees with NumPy.")
