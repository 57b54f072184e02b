"""The Generator class, and its stored form. Every format that was released must stay readable.

Format 1 is the arguments of a ``numpy.random.SeedSequence``, the key, and the next draw's number.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from numpy import float64, int64
from numpy.random import SeedSequence
from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._core.formats import check_format
from gparray._core.shapes import IntsLike, to_int
from gparray._functions.arguments.conversion import ArrayLike, as_result, unscalar
from gparray._functions.numpy.missing import explain_missing
from gparray._functions.random import choosing, continuous, integers
from gparray._functions.random.stream import Stream
from gparray._functions.standard.elementwise import exp
from gparray._ops.random import EXPONENTIAL, NORMAL, UNIFORM
from gparray._runtime import Array

FORMAT = 1
Seed: TypeAlias = "int | Sequence[int] | SeedSequence | Generator | ArrayLike | None"
Size: TypeAlias = IntsLike | None


class Generator:
    """A source of random arrays, with NumPy's methods. Make one with ``default_rng``.

    Without a ``size``, a result has the shape that the parameters broadcast to. It is made on
    ``device``, or else on the parameters' device, or else on the default one. The samples have
    NumPy's distributions, but not NumPy's values for the same seed.
    """

    __slots__ = ("_stream",)
    _stream: Stream

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("Generator cannot be called; use default_rng(seed)")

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
        return _finished(samples, size) if out is None else out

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
        return _finished(samples, size) if out is None else out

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
        return _finished(samples, size)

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
        return _finished(samples, size)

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
        return _finished(exp(logs), size)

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
        return _finished(samples, size)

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
        samples = integers.between(self._stream, low, high, size, dtype, endpoint, device)
        return _finished(samples, size)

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
        return _finished(samples, size)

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
        count = to_int("spawn", "n_children", n_children)
        if count < 0:
            raise ValueError(f"spawn: n_children must not be negative, but is {count}")
        return list(map(_from_stream, self._stream.spawn(count)))

    def __repr__(self) -> str:
        return "Generator(Philox4x32-10)"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_generator, (FORMAT, *self._stream.state())

    if not TYPE_CHECKING:  # Otherwise a type checker would accept any method name.
        __getattr__ = staticmethod(explain_missing("gparray.random.Generator"))


def _finished(samples: Array, size: Size) -> Array:
    """Without a size the result acts as a scalar, and with ``()`` as a 0-d array, as in NumPy."""
    return as_result(samples) if size is None else unscalar(samples)


def _from_stream(stream: Stream) -> Generator:
    generator = object.__new__(Generator)
    generator._stream = stream
    return generator


def default_rng(seed: Seed = None) -> Generator:
    """Makes a random number generator. Its samples differ from NumPy's for the same seed.

    Args:
        seed: One or more non-negative integers, a ``numpy.random.SeedSequence``, or None for the
            system's entropy. A ``Generator`` is returned as it is.

    Examples:
        >>> import gparray as xp
        >>> rng = xp.random.default_rng(0)
        >>> rng.integers(1, 7, size=5).tolist()
        [4, 3, 1, 3, 5]
        >>> rng.standard_normal((2, 3)).shape
        (2, 3)
    """
    if isinstance(seed, Generator):
        return seed
    entropy: Any = seed.tolist() if isinstance(seed, Array) else seed
    try:
        seeds = seed if isinstance(seed, SeedSequence) else SeedSequence(entropy)
    except (TypeError, ValueError) as error:
        message = f"default_rng: a seed is one or more non-negative integers, not {seed!r}"
        raise type(error)(message) from None
    return _from_stream(Stream.seeded(seeds))


def _restore_generator(version: int, *fields: Any) -> Generator:
    """Loads a pickled generator. Pickles name this as ``gparray.random._restore_generator``."""
    check_format("generator", version, FORMAT)
    seeds, key, number = fields
    return _from_stream(Stream(SeedSequence(**seeds), key, number))
