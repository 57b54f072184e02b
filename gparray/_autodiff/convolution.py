"""The gradient of a convolution whose results were only partly selected."""

from gparray._autodiff.cotangents import Cotangent
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard.creation import ones
from gparray._functions.standard.elementwise import where
from gparray._ops.derivatives.convolution import CONVOLVE
from gparray._runtime import Array


def masked_gradient(
    index: int, size: int, g: Array, mask: Array, other: Array, margins: tuple[int, int]
) -> Cotangent:
    """The cotangent of operand ``index``, which has ``size`` elements.

    The other operand's elements count as zeros, even if NaN, unless a selected result reads them.
    """
    xp, selected = g.__array_namespace__(), convert(mask, g.dtype)

    def is_read(operand: int, partner_size: int) -> Array:
        partner = ones(partner_size, dtype=g.dtype, device=g.device)
        readers: Array = CONVOLVE[operand](xp, selected, partner, margins)
        return readers > 0

    gradient = CONVOLVE[index](xp, g, where(is_read(1 - index, size), other, 0.0), margins)
    return Cotangent(gradient).only_where(is_read(index, other.size))
