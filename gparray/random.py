"""Random numbers with the interface of ``numpy.random``. A seed gives other samples here.

The functions draw from one global generator. NumPy's bit generators serve only as seeds.
"""

from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, BitGenerator, Philox, SeedSequence

from gparray._functions.random.generator import Generator, default_rng
from gparray._functions.random.generator import _restore_generator as _restore_generator
from gparray._functions.random.legacy import GLOBAL as _GLOBAL
from gparray._functions.random.legacy import RandomState
from gparray._functions.random.legacy import as_function as _as_function
from gparray._functions.random.seeding import Philox4x32
from gparray._functions.random.seeding import _restore_bit_generator as _restore_bit_generator

beta = _as_function(_GLOBAL.beta)
binomial = _as_function(_GLOBAL.binomial)
bytes = _as_function(_GLOBAL.bytes)
chisquare = _as_function(_GLOBAL.chisquare)
choice = _as_function(_GLOBAL.choice)
dirichlet = _as_function(_GLOBAL.dirichlet)
exponential = _as_function(_GLOBAL.exponential)
f = _as_function(_GLOBAL.f)
gamma = _as_function(_GLOBAL.gamma)
geometric = _as_function(_GLOBAL.geometric)
get_state = _as_function(_GLOBAL.get_state)
gumbel = _as_function(_GLOBAL.gumbel)
hypergeometric = _as_function(_GLOBAL.hypergeometric)
laplace = _as_function(_GLOBAL.laplace)
logistic = _as_function(_GLOBAL.logistic)
lognormal = _as_function(_GLOBAL.lognormal)
logseries = _as_function(_GLOBAL.logseries)
multinomial = _as_function(_GLOBAL.multinomial)
multivariate_normal = _as_function(_GLOBAL.multivariate_normal)
negative_binomial = _as_function(_GLOBAL.negative_binomial)
noncentral_chisquare = _as_function(_GLOBAL.noncentral_chisquare)
noncentral_f = _as_function(_GLOBAL.noncentral_f)
normal = _as_function(_GLOBAL.normal)
pareto = _as_function(_GLOBAL.pareto)
permutation = _as_function(_GLOBAL.permutation)
poisson = _as_function(_GLOBAL.poisson)
power = _as_function(_GLOBAL.power)
rand = _as_function(_GLOBAL.rand)
randint = _as_function(_GLOBAL.randint)
randn = _as_function(_GLOBAL.randn)
random = _as_function(_GLOBAL.random)
random_integers = _as_function(_GLOBAL.random_integers)
random_sample = _as_function(_GLOBAL.random_sample)
rayleigh = _as_function(_GLOBAL.rayleigh)
seed = _as_function(_GLOBAL.seed)
set_state = _as_function(_GLOBAL.set_state)
shuffle = _as_function(_GLOBAL.shuffle)
standard_cauchy = _as_function(_GLOBAL.standard_cauchy)
standard_exponential = _as_function(_GLOBAL.standard_exponential)
standard_gamma = _as_function(_GLOBAL.standard_gamma)
standard_normal = _as_function(_GLOBAL.standard_normal)
standard_t = _as_function(_GLOBAL.standard_t)
triangular = _as_function(_GLOBAL.triangular)
uniform = _as_function(_GLOBAL.uniform)
vonmises = _as_function(_GLOBAL.vonmises)
wald = _as_function(_GLOBAL.wald)
weibull = _as_function(_GLOBAL.weibull)
zipf = _as_function(_GLOBAL.zipf)
ranf = sample = random_sample

__all__ = [
    "MT19937",
    "PCG64",
    "PCG64DXSM",
    "SFC64",
    "BitGenerator",
    "Generator",
    "Philox",
    "Philox4x32",
    "RandomState",
    "SeedSequence",
    "beta",
    "binomial",
    "bytes",
    "chisquare",
    "choice",
    "default_rng",
    "dirichlet",
    "exponential",
    "f",
    "gamma",
    "geometric",
    "get_state",
    "gumbel",
    "hypergeometric",
    "laplace",
    "logistic",
    "lognormal",
    "logseries",
    "multinomial",
    "multivariate_normal",
    "negative_binomial",
    "noncentral_chisquare",
    "noncentral_f",
    "normal",
    "pareto",
    "permutation",
    "poisson",
    "power",
    "rand",
    "randint",
    "randn",
    "random",
    "random_integers",
    "random_sample",
    "ranf",
    "rayleigh",
    "sample",
    "seed",
    "set_state",
    "shuffle",
    "standard_cauchy",
    "standard_exponential",
    "standard_gamma",
    "standard_normal",
    "standard_t",
    "triangular",
    "uniform",
    "vonmises",
    "wald",
    "weibull",
    "zipf",
]
