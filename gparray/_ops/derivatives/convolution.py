"""The derivative of a convolution, whose operands are the signal, the taps and the margins."""

from typing import Any


def _of_signal(xp: Any, g: Any, x2: Any, x3: tuple[int, int]) -> Any:
    padded = xp.convolve(g, x2[::-1])
    return padded[x3[0] : padded.size - x3[1]]


def _of_taps(xp: Any, g: Any, x1: Any, x3: tuple[int, int]) -> Any:
    return xp.convolve(xp.pad(x1[::-1], x3[::-1]), g, "valid")


CONVOLVE = (_of_signal, _of_taps)
