"""``r_`` and ``c_``, which join the arrays, numbers and slices between their brackets."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gparray._core.device import Device
from gparray._functions.arguments.conversion import to_operands
from gparray._functions.standard.creation import full
from gparray._functions.standard.data_types import result_type
from gparray._functions.standard.joining import concat, listed
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.ranges import arange, linspace
from gparray._runtime import Array


def _points(part: slice, device: Device) -> Array:
    start, step = (default if x is None else x for x, default in ((part.start, 0), (part.step, 1)))
    if isinstance(step, (complex, np.complexfloating)):
        return linspace(start, part.stop, int(abs(complex(step))), device=device)
    return arange(start, part.stop, step, device=device)


@dataclass(frozen=True)
class Concatenator:
    """``r_[...]`` joins along the first axis, and ``c_[...]`` joins vectors as columns.

    A slice stands for ``arange``, or for ``linspace`` if its step is imaginary. A first entry such
    as ``"0,2,-1"`` sets the axis, the fewest axes of each part, and where a part's own axes go.

    >>> import gparray as xp
    >>> xp.r_[0:1:3j, 7].tolist(), xp.c_[[1, 2], [3, 4]].tolist()
    ([0.0, 0.5, 1.0, 7.0], [[1, 3], [2, 4]])
    """

    axis: int = 0
    ndmin: int = 1
    trans1d: int = -1

    def __getitem__(self, key: Any) -> Array:
        entries = key if isinstance(key, tuple) else (key,)
        if entries and isinstance(entries[0], str):
            return self._directed(entries[0])[entries[1:]]
        if any(isinstance(each, str) for each in entries):
            raise ValueError("r_ and c_ take a string only as their first entry")
        backend, given = to_operands("r_", [x for x in entries if not isinstance(x, slice)])
        device = backend.device
        parts = [_points(x, device) if isinstance(x, slice) else given.pop(0) for x in entries]
        dtype = result_type(*listed("r_", parts))
        arrays = [x if isinstance(x, Array) else full((), x, dtype, device=device) for x in parts]
        return concat([self._padded(x.astype(dtype, copy=False)) for x in arrays], self.axis)

    def _directed(self, directive: str) -> "Concatenator":
        try:
            numbers = list(map(int, directive.split(",")))
        except ValueError:
            raise ValueError(
                f"r_ and c_ take a string of up to three integers, such as '0,2', not {directive!r}"
            ) from None
        return replace(self, **dict(zip(("axis", "ndmin", "trans1d"), numbers)))

    def _padded(self, x: Array) -> Array:
        missing = max(self.ndmin - x.ndim, 0)
        before = min(self.trans1d % (missing + 1) if self.trans1d < 0 else self.trans1d, missing)
        return reshape(x, (1,) * before + x.shape + (1,) * (missing - before))


r_ = Concatenator()
c_ = Concatenator(axis=-1, ndmin=2, trans1d=0)
