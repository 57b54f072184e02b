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

choice = _as_function(_GLOBAL.choice)
exponential = _as_function(_GLOBAL.exponential)
get_state = _as_function(_GLOBAL.get_state)
lognormal = _as_function(_GLOBAL.lognormal)
normal = _as_function(_GLOBAL.normal)
permutation = _as_function(_GLOBAL.permutation)
rand = _as_function(_GLOBAL.rand)
randint = _as_function(_GLOBAL.randint)
randn = _as_function(_GLOBAL.randn)
random = _as_function(_GLOBAL.random)
random_integers = _as_function(_GLOBAL.random_integers)
random_sample = _as_function(_GLOBAL.random_sample)
seed = _as_function(_GLOBAL.seed)
set_state = _as_function(_GLOBAL.set_state)
shuffle = _as_function(_GLOBAL.shuffle)
standard_normal = _as_function(_GLOBAL.standard_normal)
uniform = _as_function(_GLOBAL.uniform)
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
    "choice",
    "default_rng",
    "exponential",
    "get_state",
    "lognormal",
    "normal",
    "permutation",
    "rand",
    "randint",
    "randn",
    "random",
    "random_integers",
    "random_sample",
    "ranf",
    "sample",
    "seed",
    "set_state",
    "shuffle",
    "standard_normal",
    "uniform",
]
