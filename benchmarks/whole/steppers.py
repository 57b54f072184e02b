"""Three time-steppers in plain NumPy, which the benchmark runs with the import changed."""

import numpy as np

Grid = np.ndarray


def make_grids(n: int) -> tuple[Grid, Grid]:
    """A starting field and a source term."""
    generator = np.random.default_rng(n)
    return generator.random((n, n)), generator.standard_normal((n, n))


def pressure_solve(pressure: Grid, source: Grid) -> None:
    """Takes 100 Jacobi steps of Poisson's equation, and writes the four edges after each."""
    area = 1.0 / (len(pressure) - 1) ** 2
    for _ in range(100):
        across = pressure[1:-1, 2:] + pressure[1:-1, :-2]
        along = pressure[2:, 1:-1] + pressure[:-2, 1:-1]
        pressure[1:-1, 1:-1] = 0.25 * (across + along - area * source[1:-1, 1:-1])
        pressure[:, 0] = pressure[:, 1]
        pressure[:, -1] = pressure[:, -2]
        pressure[0] = pressure[1]
        pressure[-1] = 0.0


def until_converged(field: Grid, source: Grid) -> tuple[Grid, int]:
    """Iterates an implicit diffusion step until it settles. Python tests that after every sweep."""
    sweeps, change = 0, np.inf
    while change > 1e-8:
        neighbours = field[2:, 1:-1] + field[:-2, 1:-1] + field[1:-1, 2:] + field[1:-1, :-2]
        updated = field.copy()
        updated[1:-1, 1:-1] = (source[1:-1, 1:-1] + neighbours) / 5.0
        change = np.max(np.abs(updated - field))
        field, sweeps = updated, sweeps + 1
    return field, sweeps


def row_recurrence(field: Grid, source: Grid) -> None:
    """Takes four implicit diffusion steps down the columns, by the Thomas algorithm over rows."""
    rows = len(field)
    diagonal = 3.0 + source * source
    factor = np.empty_like(field)
    for _ in range(4):
        factor[0] = 1.0 / diagonal[0]
        field[0] *= factor[0]
        for row in range(1, rows):
            factor[row] = 1.0 / (diagonal[row] - factor[row - 1])
            field[row] = (field[row] + field[row - 1]) * factor[row]
        for row in range(rows - 2, -1, -1):
            field[row] += factor[row] * field[row + 1]
