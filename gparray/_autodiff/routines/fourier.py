"""The backward rules of the unscaled Fourier transforms. Each is a transform the other way."""

from gparray._autodiff.routines.rules import Call
from gparray._core.dtypes import component_dtype
from gparray._functions.fft import transforms
from gparray._functions.standard.creation import ones
from gparray._runtime import Array


def _multiplicities(half: Array, length: int) -> Array:
    """How often each frequency of a half spectrum occurs in the whole one, mirrored or not."""
    counts = ones(half.shape[-1], dtype=component_dtype(half.dtype), device=half.device)
    counts[1 : (length + 1) // 2] = 2
    return counts


def fft(call: Call) -> list[Array]:
    (_, axes, is_inverse), g = call.operands, call.weights[0].values
    if is_inverse:
        return [transforms.fftn(g, axes=axes)]
    return [transforms.ifftn(g, axes=axes, norm="forward")]


def rfft(call: Call) -> list[Array]:
    (_, axes), g = call.operands, call.weights[0].values
    lengths = [call.shape[axis] for axis in axes]
    return [transforms.irfftn(g / _multiplicities(g, lengths[-1]), lengths, axes, "forward")]


def irfft(call: Call) -> list[Array]:
    half = transforms.rfft(call.weights[0].values)
    return [half * _multiplicities(half, call.operands[1])]
