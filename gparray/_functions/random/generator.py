"""The Generator class, whose methods have the arguments of NumPy's."""

from typing import Any, TypeAlias

from numpy import float64, int64
from numpy.random import BitGenerator
from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._core.shapes import IntsLike
from gparray._functions.arguments.conversion import ArrayLike, as_result, unscalar
from gparray._functions.random import choosing, continuous, integers
from gparray._functions.random.seeding import (
    ALGORITHM,
    FORMAT,
    Philox4x32,
    Seed,
    _restore_bit_generator,
    bit_generator_of,
    to_stream,
)
from gparray._functions.standard.elementwise import exp
from gparray._ops.random import EXPONENTIAL, NORMAL, UNIFORM
from gparray._runtime import Array

Size: TypeAlias = IntsLike | None


class Generator:
    """A source of random arrays, with NumPy's methods. Make one with ``default_rng``.

    Without a ``size``, a result has the shape that the parameters broadcast to. It is made on
    ``device``, or else on the parameters' device, or else on the default one. The samples have
    NumPy's distributions, but not NumPy's values for the same seed.
    """

    __slots__ = ("_stream",)

    def __init__(self, bit_generator: BitGenerator | Philox4x32) -> None:
        if not isinstance(bit_generator, (BitGenerator, Philox4x32)):
            kind = type(bit_generator).__name__
            raise TypeError(f"Generator takes a bit generator, not {kind}; use default_rng(seed)")
        self._stream = to_stream("Generator", bit_generator)

    @property
    def bit_generator(self) -> Philox4x32:
        """The source of this generator's bits, which holds its ``state``."""
        return bit_generator_of(self._stream)

    def random(
        self,
        size: Size = None,
        dtype: DTypeLike = float64,
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform samples from 0 up to, but not including, 1."""
        samples = continuous.standard("random", self._stream, UNIFORM, size, dtype, device, out)
        return finished(samples, size) if out is None else out

    def standard_normal(
        self,
        size: Size = None,
        dtype: DTypeLike = float64,
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal samples with mean 0 and standard deviation 1."""
        caller = "standard_normal"
        samples = continuous.standard(caller, self._stream, NORMAL, size, dtype, device, out)
        return finished(samples, size) if out is None else out

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform samples from ``low`` up to, but not including, ``high``."""
        samples = continuous.uniform(self._stream, low, high, size, dtype, device)
        return finished(samples, size)

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal samples with mean ``loc`` and standard deviation ``scale``."""
        given = {"scale": scale, "loc": loc}
        samples = continuous.scaled("normal", self._stream, NORMAL, given, size, dtype, device)
        return finished(samples, size)

    def lognormal(
        self,
        mean: ArrayLike = 0.0,
        sigma: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Samples whose logarithm is normal, with this mean and standard deviation."""
        given = {"sigma": sigma, "mean": mean}
        logs = continuous.scaled("lognormal", self._stream, NORMAL, given, size, dtype, device)
        return finished(exp(logs), size)

    def exponential(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Exponential samples with mean ``scale``."""
        caller, given = "exponential", {"scale": scale}
        samples = continuous.scaled(caller, self._stream, EXPONENTIAL, given, size, dtype, device)
        return finished(samples, size)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Size = None,
        dtype: DTypeLike = int64,
        endpoint: bool = False,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Uniform integers from ``low`` up to ``high``, or from 0 up to ``low`` without ``high``.

        The upper bound is included only if ``endpoint`` is true.
        """
        samples = integers.between(
            "integers", self._stream, low, high, size, dtype, endpoint, device
        )
        return finished(samples, size)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Samples from an array's axis, or from ``range(a)``, with the probabilities ``p``.

        They come in a random order, whatever ``shuffle`` is.
        """
        samples = choosing.choice(self._stream, a, size, replace, p, axis, device)
        return finished(samples, size)

    def permutation(
        self, x: ArrayLike, axis: int = 0, *, device: DeviceLike | None = None
    ) -> Array:
        """A copy in a random order along an axis, or ``range(x)`` in a random order."""
        return choosing.permutation(self._stream, x, axis, device)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts an array or a list in a random order along an axis, in place."""
        choosing.shuffle(self._stream, x, axis)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Generators that are independent of this one and of each other."""
        return list(map(Generator, self.bit_generator.spawn(n_children)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({ALGORITHM})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_generator, (FORMAT, *self._stream.state())


def finished(samples: Array, size: Size) -> Array:
    """Without a size the result acts as a scalar, and with ``()`` as a 0-d array, as in NumPy."""
    return as_result(samples) if size is None else unscalar(samples)


def default_rng(seed: "Seed | Generator" = None) -> Generator:
    """Makes a random number generator. Its samples differ from NumPy's for the same seed.

    Args:
        seed: One or more non-negative integers, a ``numpy.random.SeedSequence``, or None for the
            system's entropy. A bit generator supplies a seed, and a ``Generator`` is returned as
            it is.

    Examples:
        >>> import gparray as xp
        >>> rng = xp.random.default_rng(0)
        >>> rng.integers(1, 7, size=5).tolist()
        [4, 3, 1, 3, 5]
        >>> rng.standard_normal((2, 3)).shape
        (2, 3)
    """
    if isinstance(seed, Generator):
        return seed if type(seed) is Generator else Generator(seed.bit_generator)
    return Generator(bit_generator_of(to_stream("default_rng", seed)))


def _restore_generator(version: int, *fields: Any) -> Generator:
    """Loads a pickled generator. Pickles name this as ``gparray.random._restore_generator``."""
    return Generator(_restore_bit_generator(version, *fields))
