"""Calls of every NumPy function that gparray serves, and the operands that they are tried on.

Each name in a call is drawn anew for each trial, in a random dtype and memory order:

- ``x`` and ``y`` have shape (3, 4), ``t`` (2, 3, 4), ``v`` and ``w`` (4,), and ``z`` no axes.
- ``s`` is a positive definite matrix of shape (4, 4), and ``r`` a sorted vector.
- ``i`` holds four indices below 3, and ``m`` is a mask of shape (3, 4).
- ``k`` and ``n`` are Python numbers, ``g`` is a NumPy scalar, and ``d`` a dtype.
- ``out(*shape)`` makes an array of zeros.
"""

import numpy as np

DTYPES = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "u4", "i8", "u8", *"efdFD")]
NUMBERS = [True, 0, 1, 2, -1, 100, 300, -300, 2**40, 0.1, 1.5, -2.5, 7.0, 1e6, 1j]
SHAPES = {"x": (3, 4), "y": (3, 4), "t": (2, 3, 4), "v": (4,), "w": (4,), "z": ()}

_REDUCTIONS = "all any max min amax amin sum prod mean std var"
_NAN_REDUCTIONS = "nanmax nanmin nansum nanprod nanmean nanstd nanvar median nanmedian"
_TRANSFORMS = "fft ifft rfft irfft hfft ihfft"
_WITH_OUT = "add.reduce multiply.reduce maximum.reduce minimum.reduce"


def _each(names, arguments):
    return [f"np.{name}({each})" for name in names.split() for each in arguments.split("; ")]


CALLS = [
    *_each(_REDUCTIONS, "x; z; t, 1; x, 0, out=out(4); x, out=out(); t, (0, 2), keepdims=True"),
    *_each(_NAN_REDUCTIONS, "x; z; t, 1; x, axis=0, keepdims=True"),
    *_each("sum prod max min nansum nanprod nanmax nanmin", "x, 0, where=m, initial=2"),
    *_each("all any mean var std nanmean nanvar nanstd", "x, where=m; x, 1, where=True"),
    *_each("nansum nanprod nanmax nanmin nanmean nanvar nanstd nanargmax", "x, 0, out=out(4)"),
    *_each("sum prod mean nansum nanprod cumsum cumprod nancumsum nancumprod", "x, 0, d"),
    *_each("argmax argmin nanargmax nanargmin count_nonzero", "x; t, 1; x, 0, keepdims=True"),
    *_each("cumsum cumprod nancumsum nancumprod", "x; z; t, 1"),
    *_each("cumsum cumprod", "x, 0, out=out(3, 4)"),
    *_each("cumulative_sum cumulative_prod", "v; t, axis=1; x, axis=0, include_initial=True"),
    *_each(
        "sort argsort",
        "v, stable=True; x, 0, kind='stable'; t, 1, stable=True; x, None, kind='stable'",
    ),
    *_each("round around", "x; z; x, 1; x, -1; x, 1, out(3, 4)"),
    *_each("real imag copy ravel squeeze transpose flip nan_to_num", "x; z; t[:1]"),
    *_each("zeros_like ones_like", "t; z; x, d; x, order='F'; x, shape=(2, 3)"),
    *_each("ndim shape size iscomplexobj isrealobj", "x; z"),
    *_each("isclose allclose array_equal", "x, y; x, x; x, k; k, x; z, k; x, g"),
    *_each("dot outer", "x, k; k, v; v, w; x, v; z, k; v, g; v, [1, 2, 3, 4]"),
    *_each("shares_memory may_share_memory", "x, x[1:]; x, y; x[:, ::2], x[:, 1::2]; x[:0], x"),
    *_each("hstack vstack", "[x, y]; [v, w]; [z, k]; [v, w], dtype=d"),
    *_each("tril triu diag diagonal trace matrix_transpose", "x"),
    *_each("tril triu diag diagonal trace", "x, 1"),
    *_each("unique_all unique_counts unique_inverse", "x"),
    *_each("cov corrcoef", "x; v, w; x, rowvar=False"),
    *_each("percentile quantile", "x, 0.3; x, 1; t, [0.2, 1], 1; x, 0.5, 0, out(4)"),
    *_each("percentile quantile", "v, np.float32(0); v, 0.4, method='lower'"),
    *_each("percentile quantile", "v, 1, method='midpoint'; v, [0, 1]"),
    *_each(" ".join(f"fft.{name}" for name in _TRANSFORMS.split()), "v; x, axis=0; t, 5, 1"),
    *_each("fft.fftn fft.ifftn fft.rfftn fft.irfftn", "x; t, axes=(1, 0)"),
    *_each("fft.fftshift fft.ifftshift", "x; t, 1"),
    *_each(_WITH_OUT + " logical_and.reduce logical_or.reduce", "x; v; t, 1; x, out=out(4)"),
    *_each("add.accumulate multiply.accumulate", "x; t, 1; x, out=out(3, 4); v, dtype=d"),
    *_each("linalg.cholesky linalg.det linalg.inv linalg.slogdet linalg.eigvalsh", "s"),
    *_each("linalg.diagonal linalg.trace linalg.matrix_transpose linalg.svdvals", "x; t"),
    *_each("linalg.norm linalg.matrix_norm linalg.vector_norm", "x; t, keepdims=True; x, ord=1"),
    *_each("matmul linalg.matmul", "x, s; v, w; t, v; t, y.T"),
    *_each("vecdot linalg.vecdot", "v, w; t, y"),
    *_each("tensordot linalg.tensordot", "x, y; t, v, axes=1; v, w, axes=0"),
    *_each("nanpercentile nanquantile", "x, 0.3; t, [0.2, 1], 1"),
    *_each("fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2", "x; t, axes=(1, 0)"),
    *_each("linalg.cond linalg.matrix_rank", "s"),
    *_each("inner vdot kron correlate polyadd polysub polymul polyval", "v, w"),
    *_each("polyder polyint poly", "v"),
    "np.matvec(x, v)",
    "np.vecmat(v, s)",
    "np.einsum_path('ij,j', x, v)[0]",
    *_each("flipud fliplr rot90 atleast_1d atleast_2d atleast_3d", "x; t"),
    *_each("atleast_1d atleast_2d atleast_3d", "z; v, w; v[0]"),
    *_each("array_split hsplit vsplit dsplit split", "t, [1, 1, 2]; t, 1"),
]
_SINGLE_CALLS = """
np.rollaxis(t, 2); np.rot90(t, 3, (1, 2)); np.lib.stride_tricks.sliding_window_view(x, 2, 1);
np.clip(x, k, n); np.clip(x, k, None); np.clip(x, None, k); np.clip(x, y, v); np.clip(k, v, w);
np.clip(x, g, n); np.clip(z, 0, 1); np.clip(x, k, n, out(3, 4)); np.clip(x, min=k); np.clip(x);
np.diff(x); np.diff(t, 2, 1); np.diff(x, 0); np.diff(v, prepend=k); np.diff(x, append=k);
np.diff(v, prepend=g, append=w); np.diff(v, 9); np.diff(v, prepend=[1]); np.searchsorted(r, k);
np.searchsorted(r, k, 'right'); np.searchsorted(r, x); np.searchsorted(r, g);
np.searchsorted(r, [0.1, 2], 'right'); np.searchsorted([0.1, 1, 2], v); np.isin(x, k);
np.isin(k, x); np.isin(x, v); np.isin(x, [0.1, 2], invert=True); np.isin(z, g); np.where(m, x, k);
np.where(m, k, n); np.where(m, x, y); np.where(x); np.where(m, g, v); np.where(z, v, k);
np.nonzero(x); np.stack([x, y]); np.stack([x, y], 2); np.stack([z, k]); np.concatenate([x, y]);
np.concatenate([x, y], 1); np.concatenate([x, k], None); np.concatenate([v, [1, 2]]);
np.concatenate([v, w], out=out(8)); np.concatenate([v]); np.astype(x, d);
np.astype(x, x.dtype, copy=False); np.astype(z, d); np.can_cast(x, d); np.result_type(x, k);
np.result_type(x, y, g); np.result_type(z, d); np.bincount(i); np.bincount(i, v, 5);
np.broadcast_arrays(x, v); np.broadcast_arrays(x, k); np.broadcast_to(v, (2, 4));
np.broadcast_to(z, ()); np.convolve(v, w); np.convolve(v, k); np.convolve(v, [1, 2], 'same');
np.copyto(x, k); np.copyto(x, v); np.copyto(x, g); np.diag(v); np.diagonal(t, 0, 0, 2); np.trace(t);
np.trace(t, out=out(4)); np.trace(x, dtype=d); np.einsum('ij->ji', x); np.einsum('ii->i', s);
np.einsum('ii', s); np.einsum('ij,j', x, v); np.einsum('i,', v, k); np.einsum('ij,kj->ki', x, y);
np.einsum('ij,ij->ij', x, y); np.einsum('i,i', v, w); np.empty_like(x[:0]);
np.empty_like(x, d).shape; np.expand_dims(x, 1); np.flip(t, 1); np.full_like(x, k);
np.full_like(x, k, d); np.full_like(z, g); np.histogram(x, 3); np.histogram(v, [0, 0.1, 2, 9]);
np.histogram(v, 2, (0, 4), weights=w); np.histogram(v, 2, density=True);
np.interp(x, [0, 1, 4], [5, 1, 2]); np.interp(k, [0, 1, 3, 4], v);
np.interp(v, [1, 2], [3, 4], k, n); np.meshgrid(v, w); np.meshgrid(v, k, indexing='ij');
np.moveaxis(t, 0, -1); np.swapaxes(t, 0, 2); np.nan_to_num(x, copy=False); np.nan_to_num(x, nan=k);
np.outer(v, w, out(4, 4)); np.dot(t, y.T); np.pad(x, 1); np.pad(v, (1, 2), constant_values=k);
np.pad(x, 2, 'reflect'); np.pad(x, 0, 'edge'); np.put_along_axis(x, i[None], k, 0);
np.put_along_axis(v, i[:1], z, 0); np.ravel(x, 'F'); np.repeat(x, 2); np.repeat(x, 2, 0);
np.repeat(x, i, 1); np.reshape(x, -1); np.reshape(t, (6, 4)); np.reshape(x, (4, 3), order='F');
np.reshape(v[:1], ()); np.roll(x, 1); np.roll(t, 1, 1); np.roll(v, 0); np.squeeze(v[:1]);
np.std(x, ddof=1); np.var(x, 0, d); np.take(x, i); np.take(x, i, 1); np.take(v, 1);
np.take(t, 1, 1); np.take(v, i, out=out(4)); np.take_along_axis(x, i[None], 0); np.tile(x, 2);
np.tile(x, 1); np.tile(z, 2); np.tril(t); np.sort(np.unique_values(x)); np.unravel_index(i, (2, 2));
np.unravel_index(i[0], (2, 2)); np.unstack(x); np.unstack(v); np.size(x, 1);
np.argmax(x, 0, out(4)); np.argmin(x, 0, out(4)); np.linalg.cholesky(s, upper=True);
np.linalg.cross(x[:, :3], v[:3]); np.linalg.cross(x, y, axis=0); np.linalg.eigh(s)[0];
abs(np.linalg.eigh(s)[1]); np.linalg.lstsq(s, v)[::2]; np.linalg.lstsq(s, x.T)[0];
np.linalg.matrix_power(s, 0); np.linalg.matrix_power(s, 1); np.linalg.matrix_power(s, 2);
np.linalg.matrix_power(s, -1); np.linalg.norm(t, axis=1); np.linalg.norm(v, 0);
np.linalg.norm(x, 2); np.linalg.outer(v, w); abs(np.linalg.qr(s)[0]); abs(np.linalg.qr(s)[1]);
np.linalg.solve(s, v); np.linalg.solve(s, x.T); np.linalg.svd(x)[1]; abs(np.linalg.svd(s)[0]);
abs(np.linalg.svd(s)[2]); np.arange(3, like=x); np.arange(1, 2.5, dtype='f4', like=x);
np.array(x, like=x); np.array([k, n], like=x); np.asarray(x, like=x);
np.asarray(x, dtype=d, like=x); np.empty(0, like=x); np.eye(2, dtype=d, like=x);
np.full(2, k, like=x); np.ones((), like=x); np.zeros((2, 3), dtype=d, like=x); x.conj(); x.real;
x.astype(x.dtype, 'C', copy=False); x.astype(x.dtype, 'F', copy=False); x.astype(d, 'F');
x.clip(k, n); x.dot(k); x.copy(); x.flatten(); x.round(); x.sort(0); np.cov(v); np.corrcoef(v);
np.linalg.norm(v); np.linalg.norm(s, 'nuc'); np.linalg.lstsq(s, v)[2]; np.take(v, i[0]);
np.einsum('', z); np.einsum('i->', v); np.interp(z, [0, 1], [1, 2]); np.isclose(v[0], k);
np.real(v[0]); np.imag(v[0]); np.copy(v[0]); np.round(v[0], 1); np.nan_to_num(v[0]);
np.squeeze(v[0]); np.roll(z, 1); np.tile(z, ()); np.pad(z, 0); np.where(m[0, 0], v, k);
np.stack([v[0], w[0]]); v[0].copy(); v[0].astype(d); v[0].conj(); z.copy(); z.conj();
np.partition(x, 1)[:, 1]; np.sort(np.argpartition(v, 1)); np.digitize(x, r);
np.cross(x[:, :3], v[:3]);
np.histogram_bin_edges(x, 3); np.histogramdd(x.T, 2); np.histogram2d(v, w, 2);
np.linalg.tensorsolve(s, v); np.linalg.tensorinv(s, 1); np.linalg.multi_dot([x, s, v]);
np.asanyarray(x, like=x); np.ascontiguousarray(x, like=x); np.asfortranarray(x, like=x);
np.identity(2, like=x); np.tri(2, 3, like=x); np.require(x, None, 'C', like=x);
np.polyfit([0, 1, 2, 3], v, 1); np.polydiv(v, [1, 2])[0]; np.sort(abs(np.roots(s[1])))
"""
CALLS += [each.strip() for each in _SINGLE_CALLS.split(";")]
UNARY = ["x", "z", "x, out=out(3, 4)", "v, dtype=d"]
BINARY = ["x, y", "x, k", "k, v", "z, k", "v, g", "x, k, out=out(3, 4)", "v, w, dtype=d"]


def _values(random, shape, dtype):
    """Integers are large enough to wrap if they are not widened, and floats hold 0.1 rounded."""
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.6)
    if dtype.kind in "iu":
        choices = [0, 1, 2, 3, 7, 100, 120, 200 if dtype.kind == "u" else -7]
        return np.asarray(random.choice(choices, shape), dtype)
    parts = random.choice([0.1, 0.1, 1, 1.5, 2, 3.3, 7, -2.5, -0.7], (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if dtype.kind == "c" else parts[0]).astype(dtype)


def draw(random, name):
    """The operand of this name, for NumPy."""
    dtype = DTYPES[random.integers(len(DTYPES))]
    if name in "kn":
        return NUMBERS[random.integers(len(NUMBERS))]
    if name == "d":
        return dtype
    if name == "g":
        return _values(random, (), dtype)[()]
    if name == "i":
        return random.integers(0, 3, 4).astype(random.choice(["int8", "uint8", "int64"]))
    if name == "r":
        return np.sort(_values(random, (6,), dtype))
    if name == "s":
        matrix = np.diag([9, 20, 40, 70]) + 1 + np.eye(4, k=1) + np.eye(4, k=-1)
        values = np.eye(4, dtype=dtype) if dtype.kind == "b" else matrix.astype(dtype)
    else:
        values = _values(random, SHAPES.get(name, (3, 4)), np.dtype(bool) if name == "m" else dtype)
    return values.copy("F" if random.random() < 0.3 else "C")
