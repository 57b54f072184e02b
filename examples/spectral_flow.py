"""Two vortices merge in a periodic box: spectral_flow.py [points on a side].

It is a NumPy script but for its import. It solves the Navier-Stokes equations for the vorticity by
the pseudo-spectral method, with Runge-Kutta steps and an exact factor for the viscosity.
"""

import sys
from typing import Any

import gparray as np

N = int(sys.argv[1]) if len(sys.argv) > 1 else 64
VISCOSITY, DURATION, STEPS = 2e-3, 10.0, 2 * N
DT = DURATION / STEPS

X, Y = np.mgrid[0:N, 0:N] * (2 * np.pi / N)
kx, ky = np.meshgrid(np.fft.fftfreq(N, 1 / N), np.fft.rfftfreq(N, 1 / N), indexing="ij")
k2 = kx**2 + ky**2
with np.errstate(divide="ignore"):
    inverse_k2 = np.where(k2 > 0, 1 / k2, 0)
dealias = np.logical_and(np.abs(kx) < N / 3, np.abs(ky) < N / 3)
decay = np.exp(-VISCOSITY * k2 * DT / 2)


def velocity(w_hat: Any) -> Any:
    stream = w_hat * inverse_k2
    return np.fft.irfft2(np.array([1j * ky * stream, -1j * kx * stream]))


def advection(w_hat: Any) -> Any:
    u, v = velocity(w_hat)
    w_x, w_y = np.fft.irfft2(1j * kx * w_hat), np.fft.irfft2(1j * ky * w_hat)
    return -DT * dealias * np.fft.rfft2(u * w_x + v * w_y)


def energy(w_hat: Any) -> Any:
    return 0.5 * np.mean(np.sum(velocity(w_hat) ** 2, axis=0))


w = sum(2 * np.exp(-4 * ((X - np.pi - shift) ** 2 + (Y - np.pi) ** 2)) for shift in (-0.7, 0.7))
w_hat = dealias * np.fft.rfft2(w - w.mean())
first_energy, enstrophy = energy(w_hat), [np.var(w)]

for _ in range(STEPS):
    a = advection(w_hat)
    b = advection(decay * (w_hat + a / 2))
    c = advection(decay * w_hat + b / 2)
    d = advection(decay**2 * w_hat + decay * c)
    w_hat = decay**2 * (w_hat + a / 6) + decay * (b + c) / 3 + d / 6
    w = np.fft.irfft2(w_hat)
    enstrophy.append(np.mean(w**2))

row, column = np.unravel_index(np.argmax(w[: N // 2 + 1]), (N // 2 + 1, N))
dissipated = VISCOSITY * np.trapezoid(enstrophy, dx=DT)
print(f"Energy lost: {first_energy - energy(w_hat):.8f}; to viscosity: {dissipated:.8f}")
print(f"Peak vorticity: {w.max():.8f}, at ({X[row, column]:.3f}, {Y[row, column]:.3f})")
