"""The standard's Fourier transform extension, and the rest of ``numpy.fft``."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from gparray._functions.fft.frequencies import fftfreq, fftshift, ifftshift, rfftfreq
from gparray._functions.fft.transforms import (
    fft,
    fft2,
    fftn,
    hfft,
    ifft,
    ifft2,
    ifftn,
    ihfft,
    irfft,
    irfft2,
    irfftn,
    rfft,
    rfft2,
    rfftn,
)
from gparray._functions.numpy.missing import explain_missing as _explain_missing

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

if not _TYPE_CHECKING:  # Type checkers would accept any name if they saw __getattr__.
    __getattr__ = _explain_missing(__name__)
