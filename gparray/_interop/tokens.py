"""Computes the token by which Dask identifies an array. It is hashed on the array's device."""

from gparray._core.dtypes import COMPLEX, UINT64
from gparray._core.strides import memory_order
from gparray._functions.arguments.conversion import convert
from gparray._functions.execution import evaluate
from gparray._functions.standard import elementwise, manipulation, ranges, statistical
from gparray._interop.pickling import stored_device
from gparray._runtime import Array, check_exit


def _mixed(bits: Array) -> Array:
    """SplitMix64's finalizer: a bijection in which each input bit moves every output bit."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)


def _hashes(x: Array) -> list[Array]:
    """Two 64-bit sums over a real array in C order, of each element's bits mixed with its index."""
    bits = convert(x.view(f"u{x.dtype.itemsize}"), UINT64)
    indices = ranges.arange(1, x.size + 1, dtype=UINT64, device=x.device)
    keys = _mixed(manipulation.reshape(indices, x.shape) * 0x9E3779B97F4A7C15)
    first = _mixed(bits ^ keys)
    return [statistical.sum(first), statistical.sum(_mixed(first + keys))]


def token(x: Array) -> tuple[object, ...]:
    """Equal for arrays that would give equal pickles. Like Dask's own, it is not cryptographic."""
    check_exit(x, "Dask")
    order = tuple(memory_order(x.shape, [x.strides]))
    ordered = manipulation.permute_dims(x, order)
    is_complex = x.dtype in COMPLEX
    parts = [elementwise.real(ordered), elementwise.imag(ordered)] if is_complex else [ordered]
    hashes = [each for part in parts for each in _hashes(part)]
    evaluate(*hashes)
    form = stored_device(x), x.dtype.name, x.shape, order, x._is_scalar
    return "gparray", *form, *map(int, hashes)
