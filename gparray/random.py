"""Random numbers, called as NumPy's ``Generator`` is. The samples are not NumPy's."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from gparray._functions.numpy.missing import explain_missing as _explain_missing
from gparray._functions.random.generator import Generator, default_rng
from gparray._functions.random.generator import _restore_generator as _restore_generator

__all__ = ["Generator", "default_rng"]

if not _TYPE_CHECKING:  # A type checker would take it that every name exists.
    __getattr__ = _explain_missing(__name__)
