"""Two beams of electrons become unstable: particle_in_cell.py [number of particles].

It is a NumPy script but for its import. Times are in units of the inverse plasma frequency.
"""

import sys

import gparray as np

N = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
CELLS, STEPS, DT, SPEED = 64, 250, 0.1, 1.0
K = np.sqrt(3 / 8) / SPEED  # The wave that grows fastest just fits the box.
LENGTH = 2 * np.pi / K
DX = LENGTH / CELLS

np.random.seed(42)
x = np.linspace(0, LENGTH, N, endpoint=False)
x = np.mod(x + 1e-4 * np.sin(K * x), LENGTH)
v = SPEED + 1e-4 * np.random.randn(N)
v[1::2] *= -1

k = 2 * np.pi * np.fft.rfftfreq(CELLS, d=DX)
k[0] = np.inf  # The ions cancel the mean charge.
field_energy, total_energy = np.zeros(STEPS), np.zeros(STEPS)
first_momentum = v.mean()

for step in range(STEPS):
    # Share each particle's charge between the two nearest grid points.
    cell = np.floor(x / DX).astype(int)
    weight = x / DX - cell
    left, right = cell % CELLS, (cell + 1) % CELLS
    density = np.zeros(CELLS)
    np.add.at(density, left, 1 - weight)
    density += np.bincount(right, weights=weight, minlength=CELLS)
    density *= CELLS / N

    # Solve Poisson's equation, and take the field from the potential.
    potential = np.fft.irfft(np.fft.rfft(1 - density) / k**2, n=CELLS)
    field = -np.gradient(np.pad(potential, 1, mode="wrap"), DX)[1:-1]

    # Push the particles by the leapfrog method.
    old_v = v.copy()
    v -= DT * ((1 - weight) * field[left] + weight * field[right])
    x = np.mod(x + DT * v, LENGTH)

    field_energy[step] = 0.5 * np.mean(field**2)
    total_energy[step] = field_energy[step] + 0.5 * np.mean(old_v * v)

t = DT * np.arange(STEPS)
is_linear = (t > 12) & (t < 22)
slope, _ = np.polyfit(t[is_linear], np.log(field_energy[is_linear]), 1)
print(f"Growth rate: {slope / 2:.4f}, where theory gives {np.sqrt(1 / 8):.4f}")
print(f"Relative change in energy: {np.ptp(total_energy) / total_energy[0]:.2e}")
print(f"Change in momentum: {abs(v.mean() - first_momentum):.2e}")
