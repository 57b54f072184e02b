"""Random numbers with the interface of NumPy's ``Generator``. A seed gives other samples here."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from gparray._functions.numpy.missing import explain_missing as _explain_missing
from gparray._functions.random.generator import Generator, default_rng
from gparray._functions.random.generator import _restore_generator as _restore_generator

__all__ = ["Generator", "default_rng"]

if not _TYPE_CHECKING:  # Type checkers would accept any name if they saw __getattr__.
    __getattr__ = _explain_missing(__name__)
