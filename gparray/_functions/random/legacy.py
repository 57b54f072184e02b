"""``RandomState``, and the global one that the module's functions draw from."""

import warnings
from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy import float64
from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.random import continuous, integers
from gparray._functions.random.generator import Generator, Size, finished
from gparray._functions.random.seeding import ALGORITHM, Seed, to_stream
from gparray._runtime import Array

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class RandomState(Generator):
    """A generator with the methods of NumPy's ``RandomState``, besides those of ``Generator``.

    A seed gives the samples of ``default_rng(seed)``, which are not NumPy's.
    """

    __slots__ = ()

    def __init__(self, seed: Seed = None) -> None:
        self._stream = to_stream("RandomState", seed)

    def seed(self, seed: Seed = None) -> None:
        """Starts again from a seed, or with None, from the system's entropy."""
        self._stream.restart_as(to_stream("seed", seed))

    def get_state(self, legacy: bool = True) -> Any:
        """The state, for ``set_state``.

        It is a tuple of the algorithm's name and a NumPy array, or without ``legacy``, a dict.
        """
        state = self.bit_generator.state
        return (ALGORITHM, np.array([*state["state"].values()], np.uint64)) if legacy else state

    def set_state(self, state: Any) -> None:
        """Goes back to a state that ``get_state`` gave."""
        if isinstance(state, (tuple, list)):
            if len(state) < 2 or np.ndim(state[1]) != 1:
                raise ValueError("set_state takes what get_state gave: a name and an array")
            state = {"bit_generator": state[0], "state": dict(zip(("key", "number"), state[1]))}
        self.bit_generator.state = state

    def rand(
        self, *shape: int, dtype: DTypeLike = float64, device: DeviceLike | None = None
    ) -> Array:
        """Uniform samples from 0 up to, but not including, 1. Each argument is an axis's length."""
        return self.random(shape or None, dtype, device=device)

    def randn(
        self, *shape: int, dtype: DTypeLike = float64, device: DeviceLike | None = None
    ) -> Array:
        """Standard normal samples. Each argument is an axis's length."""
        return self.standard_normal(shape or None, dtype, device=device)

    def random_sample(
        self, size: Size = None, dtype: DTypeLike = float64, *, device: DeviceLike | None = None
    ) -> Array:
        """Uniform samples from 0 up to, but not including, 1."""
        return self.random(size, dtype, device=device)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform samples from ``low`` to, but not including, ``high``, in either order."""
        samples = continuous.uniform(self._stream, low, high, size, dtype, device, may_descend=True)
        return finished(samples, size)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = int,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform integers from ``low`` up to ``high``, or from 0 up to ``low`` without ``high``.

        The upper bound is not included.
        """
        samples = integers.between("randint", self._stream, low, high, size, dtype, False, device)
        return finished(samples, size)

    def random_integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform integers from ``low`` to ``high`` inclusive, or from 1 to ``low``.

        It is deprecated, as in NumPy.
        """
        message = "random_integers is deprecated; use randint(low, high + 1)"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
        low, high = (1, low) if high is None else (low, high)
        return self.integers(low, high, size, endpoint=True, device=device)

    def tomaxint(self, size: Size = None, *, device: DeviceLike | None = None) -> Array:
        """Uniform integers from 0 to the largest int64, inclusive."""
        return self.integers(2**63, size=size, device=device)

    def __reduce__(self) -> tuple[Any, ...]:
        return RandomState, (self.bit_generator,)

    def __copy__(self) -> "RandomState":
        return RandomState(copy(self.bit_generator))


GLOBAL = RandomState()


def as_function(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A method of the global generator as a function of ``gparray.random``.

    The function pickles by name. A bound method would take a copy of the state along, and every
    task of a pool would then draw the same samples.
    """

    @wraps(method)
    def function(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        return method(*arguments, **keywords)

    function.__qualname__ = method.__name__
    return function
