"""Packing bits into bytes, and back. Both handle eight bytes at once, as one 64-bit word."""

from functools import partial
from typing import Literal

from gparray._core import dtypes
from gparray._core.dtypes import BOOL, UINT8, UINT64
from gparray._core.shapes import to_axis, to_int
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.memory_order import in_order, resolve_order
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import in_c_order, moveaxis, reshape
from gparray._ops import elementwise as ops
from gparray._runtime import Array, Composite, Fused, apply

_EACH_BYTE, _LOW_BITS = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
# Byte k of the first word holds only bit k, and of the second only bit 7 - k.
_RISING, _FALLING = 0x8040201008040201, 0x0102040810204080


def _lines(caller: str, x: Array, axis: int | None, bitorder: str) -> tuple[Array, int]:
    """The array with the chosen axis last, and that axis."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"{caller}: bitorder must be 'big' or 'little', not {bitorder!r}")
    x = reshape(x, x.size) if axis is None or not x.ndim else x
    axis = to_axis(caller, axis or 0, x.ndim)
    return (x if axis == x.ndim - 1 else moveaxis(x, axis, -1)), axis


def _restored(lines: Array, axis: int, source: Array) -> Array:
    """Undoes ``_lines``, and gives the result NumPy's memory order."""
    if lines.ndim == 1:
        return lines
    return in_order(moveaxis(lines, -1, axis), resolve_order("A", source))


def _padded(lines: Array, count: int) -> Array:
    filler = zeros((*lines.shape[:-1], count), lines.dtype, device=lines.device)
    return concat([lines, filler], axis=-1)


def _packing_steps(gatherer: int, _: str, words: Array) -> Fused:
    # The sum carries into the top bit of each byte that is not zero.
    carried = Fused(ops.ADD, Fused(ops.BITWISE_AND, words, _LOW_BITS), _LOW_BITS)
    tops = Fused(ops.BITWISE_OR, carried, words)
    bits = Fused(ops.BITWISE_AND, Fused(ops.BITWISE_RIGHT_SHIFT, tops, 7), _EACH_BYTE)
    # The product gathers the lowest bit of each byte in its top byte.
    packed = Fused(ops.BITWISE_RIGHT_SHIFT, Fused(ops.MULTIPLY, bits, gatherer), 56)
    return Fused(ops.CAST_TO[UINT8], packed)


_PACKED = {
    "big": Composite("packbits", partial(_packing_steps, _RISING)),
    "little": Composite("packbits", partial(_packing_steps, _FALLING)),
}


def packbits(
    a: ArrayLike, /, axis: int | None = None, bitorder: Literal["big", "little"] = "big"
) -> Array:
    """Packs whether each element is nonzero into the bits of uint8, with zeros to fill the last."""
    x = as_array(a)
    if x.dtype not in dtypes.EXACT:
        raise TypeError(f"packbits needs integers or bools, not {x.dtype}")
    lines, axis = _lines("packbits", x, axis, bitorder)
    flags = lines if lines.itemsize == 1 else convert(lines, BOOL)
    if missing := -flags.shape[-1] % 8:
        flags = _padded(flags, missing)
    words = in_c_order(flags).view(UINT64)
    return _restored(apply(_PACKED[bitorder], words), axis, x)


def unpackbits(
    a: ArrayLike,
    /,
    axis: int | None = None,
    count: int | None = None,
    bitorder: Literal["big", "little"] = "big",
) -> Array:
    """Expands each uint8 into its eight bits.

    ``count`` is the number of bits to give along the axis, or, if negative, to drop from its end.
    """
    x = as_array(a)
    if x.dtype != UINT8:
        raise TypeError(f"unpackbits needs uint8, not {x.dtype}")
    lines, axis = _lines("unpackbits", x, axis, bitorder)
    available = 8 * lines.shape[-1]
    wanted = available if count is None else to_int("unpackbits", "count", count)
    if wanted < -available:
        raise ValueError(f"unpackbits: cannot drop {-wanted} of {available} bits")
    # Each of eight copies keeps one bit, which the sum carries to the top of its byte.
    kept = (convert(lines, UINT64) * _EACH_BYTE) & (_FALLING if bitorder == "big" else _RISING)
    bits = in_order(((kept + _LOW_BITS) >> 7) & _EACH_BYTE, "C").view(UINT8)
    if wanted > available:
        bits = _padded(bits, wanted - available)
    return _restored(bits[..., :wanted], axis, x)
