"""The quick way to a scalar's bytes gives what the general cast gives."""

import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._core.casting import cast_scalar
from tests.support import INF, NAN, each_dtype

NUMBERS = [0, -1, 127, 128, 256, 2**24 + 1, 2**53 + 2**29 + 1, -(2**63), 2**64 - 1, 2**64, 10**400]
NUMBERS += [True, -0.0, 0.1, 1e-46, 1e-40, 3.4028235e38, 3.4028236e38, -1e300, INF, NAN]


@each_dtype(dtypes.ALL_DTYPES)
def test_scalars_are_encoded_as_they_are_cast(dtype):
    for number in NUMBERS:
        x = xp.zeros(2, dtype, device="cpu")
        try:
            wanted = cast_scalar(number, dtype).tobytes()
        except (OverflowError, ValueError) as error:
            with pytest.raises(type(error)):
                x[:] = number
        else:
            x[:] = number
            assert x.tobytes() == 2 * wanted, number
