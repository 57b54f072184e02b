"""The Generator class, whose methods have the arguments of NumPy's."""

import builtins
from collections.abc import Callable
from typing import Any, TypeAlias

from numpy import float64, int64
from numpy.random import BitGenerator
from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._core.shapes import IntsLike
from gparray._functions.arguments.conversion import ArrayLike, as_result, convert, unscalar
from gparray._functions.random import (
    choosing,
    continuous,
    discrete,
    gamma,
    integers,
    multivariate,
    transformed,
)
from gparray._functions.random.parameters import float_dtype, read_request
from gparray._functions.random.sampling import Sampling, real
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

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike = float64,
        method: str = "zig",
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Exponential samples with mean 1. Every ``method`` gives the same ones."""
        caller = "standard_exponential"
        samples = continuous.standard(caller, self._stream, EXPONENTIAL, size, dtype, device, out)
        return finished(samples, size) if out is None else out

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = float64,
        out: Array | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """Gamma samples of scale 1."""
        if out is None:
            return self._floats(gamma.standard_gamma, size, dtype, device, shape)
        request = continuous.read_out("standard_gamma", out, size, dtype, device)
        out[...] = self._floats(
            gamma.standard_gamma, out.shape, dtype, request.backend.device, shape
        )
        return out

    def gamma(
        self,
        shape: ArrayLike,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Gamma samples, whose mean is ``shape * scale``."""
        return self._floats(gamma.gamma, size, dtype, device, shape, scale)

    def beta(
        self,
        a: ArrayLike,
        b: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Beta samples, whose mean is ``a / (a + b)``."""
        return self._floats(gamma.beta, size, dtype, device, a, b)

    def chisquare(
        self,
        df: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Chi-square samples with ``df`` degrees of freedom."""
        return self._floats(gamma.chisquare, size, dtype, device, df)

    def noncentral_chisquare(
        self,
        df: ArrayLike,
        nonc: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Noncentral chi-square samples, whose mean is ``df + nonc``."""
        return self._floats(gamma.noncentral_chisquare, size, dtype, device, df, nonc)

    def f(
        self,
        dfnum: ArrayLike,
        dfden: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Samples of Fisher's F, with these degrees of freedom above and below."""
        return self._floats(gamma.f, size, dtype, device, dfnum, dfden)

    def noncentral_f(
        self,
        dfnum: ArrayLike,
        dfden: ArrayLike,
        nonc: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Samples of Fisher's F whose numerator has the noncentrality ``nonc``."""
        return self._floats(gamma.noncentral_f, size, dtype, device, dfnum, dfden, nonc)

    def standard_t(
        self,
        df: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Samples of Student's t with ``df`` degrees of freedom."""
        return self._floats(gamma.standard_t, size, dtype, device, df)

    def standard_cauchy(
        self, size: Size = None, *, dtype: DTypeLike = float64, device: DeviceLike | None = None
    ) -> Array:
        """Cauchy samples with median 0 and quartiles at -1 and 1."""
        return self._floats(transformed.standard_cauchy, size, dtype, device)

    def laplace(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Laplace, or double exponential, samples around ``loc``."""
        return self._floats(transformed.laplace, size, dtype, device, loc, scale)

    def logistic(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Logistic samples around ``loc``."""
        return self._floats(transformed.logistic, size, dtype, device, loc, scale)

    def gumbel(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Gumbel samples, as for maxima, whose mode is ``loc``."""
        return self._floats(transformed.gumbel, size, dtype, device, loc, scale)

    def rayleigh(
        self,
        scale: ArrayLike = 1.0,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Rayleigh samples, whose mode is ``scale``."""
        return self._floats(transformed.rayleigh, size, dtype, device, scale)

    def pareto(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Pareto II, or Lomax, samples of shape ``a``. They start at 0."""
        return self._floats(transformed.pareto, size, dtype, device, a)

    def power(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Samples from 0 to 1 with the density ``a * x**(a - 1)``."""
        return self._floats(transformed.power, size, dtype, device, a)

    def weibull(
        self,
        a: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Weibull samples of shape ``a`` and scale 1."""
        return self._floats(transformed.weibull, size, dtype, device, a)

    def triangular(
        self,
        left: ArrayLike,
        mode: ArrayLike,
        right: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Samples from ``left`` to ``right``, whose density peaks at ``mode``."""
        return self._floats(transformed.triangular, size, dtype, device, left, mode, right)

    def wald(
        self,
        mean: ArrayLike,
        scale: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Wald, or inverse Gaussian, samples."""
        return self._floats(transformed.wald, size, dtype, device, mean, scale)

    def vonmises(
        self,
        mu: ArrayLike,
        kappa: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Angles from -pi to pi, around ``mu`` with the concentration ``kappa``."""
        return self._floats(transformed.vonmises, size, dtype, device, mu, kappa)

    def poisson(
        self, lam: ArrayLike = 1.0, size: Size = None, *, device: DeviceLike | None = None
    ) -> Array:
        """Poisson counts with mean ``lam``."""
        return self._counts(discrete.poisson, size, device, lam)

    def binomial(
        self, n: ArrayLike, p: ArrayLike, size: Size = None, *, device: DeviceLike | None = None
    ) -> Array:
        """The successes in ``n`` trials, each of which succeeds with probability ``p``."""
        return self._counts(discrete.binomial, size, device, n, p)

    def negative_binomial(
        self, n: ArrayLike, p: ArrayLike, size: Size = None, *, device: DeviceLike | None = None
    ) -> Array:
        """The failures before ``n`` successes, each of probability ``p``."""
        return self._counts(discrete.negative_binomial, size, device, n, p)

    def geometric(
        self, p: ArrayLike, size: Size = None, *, device: DeviceLike | None = None
    ) -> Array:
        """The trials up to and including the first success, of probability ``p``."""
        return self._counts(discrete.geometric, size, device, p)

    def hypergeometric(
        self,
        ngood: ArrayLike,
        nbad: ArrayLike,
        nsample: ArrayLike,
        size: Size = None,
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """The good items among ``nsample`` that are taken without replacement."""
        return self._counts(discrete.hypergeometric, size, device, ngood, nbad, nsample)

    def logseries(
        self, p: ArrayLike, size: Size = None, *, device: DeviceLike | None = None
    ) -> Array:
        """Counts from 1 whose probabilities are proportional to ``p**k / k``."""
        return self._counts(discrete.logseries, size, device, p)

    def zipf(self, a: ArrayLike, size: Size = None, *, device: DeviceLike | None = None) -> Array:
        """Counts from 1 whose probabilities are proportional to ``k**-a``."""
        return self._counts(discrete.zipf, size, device, a)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Normal vectors with this mean and covariance, which ``method`` factors.

        ``check_valid`` says whether to warn of, raise for or ignore a matrix that is not positive
        semidefinite to within ``tol``.
        """
        wanted = float_dtype("multivariate_normal", dtype)
        samples = multivariate.multivariate_normal(
            self._stream, mean, cov, size, check_valid, tol, method, device
        )
        return convert(samples, wanted)

    def dirichlet(
        self,
        alpha: ArrayLike,
        size: Size = None,
        *,
        dtype: DTypeLike = float64,
        device: DeviceLike | None = None,
    ) -> Array:
        """Vectors that sum to 1, whose means are proportional to ``alpha``."""
        wanted = float_dtype("dirichlet", dtype)
        return convert(multivariate.dirichlet(self._stream, alpha, size, device), wanted)

    def multinomial(
        self, n: ArrayLike, pvals: ArrayLike, size: Size = None, *, device: DeviceLike | None = None
    ) -> Array:
        """How often each outcome occurs in ``n`` trials. The last takes what ``pvals`` leave."""
        return multivariate.multinomial(self._stream, n, pvals, size, device)

    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: int,
        size: Size = None,
        method: str = "marginals",
        *,
        device: DeviceLike | None = None,
    ) -> Array:
        """The items of each colour among ``nsample`` that are taken without replacement.

        Both of NumPy's values of ``method`` give the same samples.
        """
        return multivariate.multivariate_hypergeometric(
            self._stream, colors, nsample, size, method, device
        )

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

        They come in a random order, whatever ``shuffle`` is. Strings and other objects that are
        not numbers come as NumPy gives them.
        """
        samples: Array = choosing.choice(self._stream, a, size, replace, p, axis, device)
        return finished(samples, size) if isinstance(samples, Array) else samples

    def permutation(
        self, x: ArrayLike, axis: int = 0, *, device: DeviceLike | None = None
    ) -> Array:
        """A copy in a random order along an axis, or ``range(x)`` in a random order."""
        order: Array = choosing.permutation(self._stream, x, axis, device)
        return order

    def permuted(
        self,
        x: ArrayLike,
        *,
        axis: int | None = None,
        out: Array | None = None,
        device: DeviceLike | None = None,
    ) -> Array:
        """A copy in which each slice along an axis, or the whole, has its own random order."""
        return choosing.permuted(self._stream, x, axis, out, device)

    def bytes(self, length: int) -> builtins.bytes:
        """Random bytes, made on the host. They are not fit for cryptography."""
        return choosing.random_bytes(self._stream, length)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts an array or a list in a random order along an axis, in place."""
        choosing.shuffle(self._stream, x, axis)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Generators that are independent of this one and of each other."""
        return list(map(Generator, self.bit_generator.spawn(n_children)))

    def _floats(
        self,
        distribution: Callable[..., Array],
        size: Size,
        dtype: DTypeLike,
        device: DeviceLike | None,
        *given: ArrayLike,
    ) -> Array:
        """Draws in float64, and rounds to ``dtype``."""
        caller = distribution.__name__
        wanted = float_dtype(caller, dtype)
        shape, backend, parameters = read_request(caller, size, device, given)
        call = Sampling(caller, self._stream, shape, backend)
        return finished(convert(distribution(call, *map(real, parameters)), wanted), size)

    def _counts(
        self,
        distribution: Callable[..., Array],
        size: Size,
        device: DeviceLike | None,
        *given: ArrayLike,
    ) -> Array:
        caller = distribution.__name__
        shape, backend, parameters = read_request(caller, size, device, given)
        call = Sampling(caller, self._stream, shape, backend)
        return finished(distribution(call, *parameters), size)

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
