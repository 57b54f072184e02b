"""The examples that simulate run under NumPy and under gparray, and agree with the physics."""

import numpy as np
import pytest

from tests.differential.test_numpy_scripts import run_example


@pytest.mark.parametrize("library", ["numpy", "gparray"])
def test_the_particle_in_cell_example(library, device):
    rate, theory, energy_change, momentum_change = run_example(
        "particle_in_cell.py", library, device
    )
    assert rate == pytest.approx(theory, 0.03) and theory == pytest.approx(8**-0.5, 1e-3)
    assert energy_change < 1e-3 and momentum_change < 1e-12


def test_the_spectral_example(device):
    want, got = (run_example("spectral_flow.py", each, device) for each in ("numpy", "gparray"))
    np.testing.assert_allclose(got, want, 0, 2e-8)
    lost, dissipated, *_ = got
    assert lost > 1e-3 and lost == pytest.approx(dissipated, 1e-4)
