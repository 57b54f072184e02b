"""Lets a plate with cold edges cool, and plots it: heat_equation.py [picture file].

It is a NumPy script but for its import, and needs Matplotlib. On a GPU, gparray warns when
Matplotlib copies an array to the host.
"""

import sys
from typing import Any

from matplotlib.figure import Figure

import gparray as np

POINTS, DURATION = 129, 0.004
x, dx = np.linspace(0, 1, POINTS, retstep=True)
steps = int(DURATION / (0.2 * dx**2)) + 1  # The scheme is stable up to dx**2 / 4.
ratio = DURATION / steps / dx**2


def exact(time: float) -> Any:
    """Three of the plate's modes. Each fades at its own rate."""
    return sum(
        np.exp(-(m * m + n * n) * np.pi**2 * time)
        * np.outer(np.sin(m * np.pi * x), np.sin(n * np.pi * x))
        for m, n in [(1, 1), (3, 2), (5, 7)]
    )


u = exact(0)
start = np.copy(u)
for _ in range(steps):
    neighbours = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
    u[1:-1, 1:-1] += ratio * (neighbours - 4 * u[1:-1, 1:-1])

error = np.linalg.norm(u - exact(DURATION)) / np.linalg.norm(u)
print(f"After {steps} steps the peak has fallen from {start.max():.4f} to {u.max():.4f}")
print(f"Relative error: {error:.3e}")

figure = Figure(figsize=(8, 3.5), layout="constrained")
limit = float(np.absolute(start).max())
for axes, field, time in zip(figure.subplots(1, 2), (start, u), (0, DURATION)):
    image = axes.imshow(field, "RdBu_r", vmin=-limit, vmax=limit, extent=(0, 1, 0, 1))
    axes.set_title(f"t = {time}")
figure.colorbar(image, ax=figure.axes, label="Temperature")
picture = sys.argv[1] if len(sys.argv) > 1 else "heat_equation.png"
figure.savefig(picture)
print(f"Saved the plot as {picture}")
