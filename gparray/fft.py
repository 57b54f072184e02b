"""The standard's Fourier transform extension."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from gparray._functions.fft.frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from gparray._functions.fft.transforms import (
    fft,
    fftn,
    hfft,
    ifft,
    ifftn,
    ihfft,
    irfft,
    irfftn,
    rfft,
    rfftn,
)
from gparray._functions.numpy.missing import explain_missing as _explain_missing

__all__ = [
    "fft",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfftn",
    "rfft",
    "rfftfreq",
    "rfftn",
]

if not _TYPE_CHECKING:  # Type checkers would accept any name if they saw __getattr__.
    __getattr__ = _explain_missing(__name__)
