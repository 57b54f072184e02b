"""Calls of NumPy's routines beyond the standard, by the chapters of its reference.

Each name in a call is drawn anew for each trial. The extents ``a``, ``b`` and ``c`` may be zero.

- ``x`` and ``y`` have shape (a, b), ``t`` (c, a, b), ``s`` (b, b), ``v`` and ``w`` (b,), and ``z``
  no axes. Each has a random dtype and layout, and floats may hold NaN and infinities.
- ``m`` is a mask of shape (a, b), ``r`` rises through b values, and ``u`` holds bytes like ``x``.
- ``i`` and ``j`` hold three integers from -3 to 3, and ``n`` is one.
- ``k`` is a Python number, ``d`` a dtype, ``axis`` an axis of ``t``, and ``mode`` an index mode.
"""


def _each(names, arguments):
    return [f"np.{name}({each})" for name in names.split() for each in arguments.split("; ")]


def _lines(text):
    return [each.strip() for each in text.split(";")]


_CREATION = [
    *_each("asanyarray ascontiguousarray asfortranarray asarray_chkfinite", "x; z; t, complex"),
    *_each("bartlett blackman hamming hanning", "n; b + 6; 2.5"),
    *_lines("""
np.require(x); np.require(t, None, 'C'); np.require(x, complex, ['f', 'W']);
np.require(x[1:], None, 'O'); np.require(np.broadcast_to(v, (2, b)), None, ['WRITEABLE']);
np.identity(n); np.identity(b, d); np.tri(n); np.tri(a, b, n, d); np.diagflat(x); np.diagflat(z, n);
np.vander(v); np.vander(v, n, True); np.kaiser(n, 5); np.kaiser(b + 6, 0.5);
np.geomspace(1, 1000, b); np.geomspace(-1, -n, 4, False); np.geomspace(1j, 5 + 2j, 4);
np.geomspace(r + 1, 9, a, axis=1); np.geomspace(2, 8.5, 3, dtype='f4');
np.fromfunction(lambda p, q: p + 2 * q, (a, b));
np.fromfunction(lambda p, q: p, (2,), q=1, dtype=d); np.fromiter(range(b), d);
np.fromstring('1, 2.5', sep=','); np.frombuffer(bytes(range(8)), 'u2', 2, 2)
"""),
]
_MANIPULATION = [
    *_each("atleast_1d atleast_2d atleast_3d", "x; t; z; v, k; x.sum()"),
    *_each("flipud fliplr", "x; t"),
    *_each("shape ndim size", "t; z"),
    *_each("shape ndim size iscomplexobj isrealobj", "[v, w]; k"),
    *_each("column_stack dstack", "[x, y]; (v, w); [z, k]; [t, t]"),
    *_each("array_split hsplit vsplit dsplit", "t, 1; t[:, :2], 2 * abs(n - 1); t, [1, n]; t, i"),
    *_each("delete", "x, n; t, n, axis; t, i, axis; v, []; x, m[:, :1].any(1), 0; v, i[:1]; z, 0"),
    *_each("delete", "x, slice(n, None, 2); t, slice(n, 1, -1), axis; x, slice(9, n, -3); v, j[0]"),
    *_each(
        "insert",
        "x, n, 1; x, n, abs(v), 0; x, [n], abs(v), 0; x, [n], x, 1; t, n, 1, axis; v, [], []",
    ),
    *_each(
        "insert", "v, abs(i), j; x, [0, -1, 0], 1, 1; v, slice(n, None, 2), abs(z); v, w != 0, 1"
    ),
    *_lines("""
np.size(t, axis); np.rollaxis(t, axis, n); np.rot90(x, n); np.rot90(t, n, (axis, 1));
np.array_split(t, 2, axis); np.append(x, k); np.append(v, []); np.append(x, y, 1);
np.append(x, [v], 0); np.column_stack([x.T, v]); np.hsplit(v, [1]); np.block([[x, y], [v, w]]);
np.block([v, k, z]); np.block([[[z]], [[k]]]); np.block(x); np.block([t, t]); np.resize(x, (c, 5));
np.resize(v, n); np.resize(z, ()); np.trim_zeros(v); np.trim_zeros(x * m, 'f');
np.trim_zeros(t * m, 'B', axis); np.trim_zeros([0, n, 0]); np.trim_zeros(z); np.copyto(x, v);
np.copyto(x, k); np.copyto(x, y, 'safe'); np.copyto(x, v, where=m); np.copyto(x, k, where=m);
np.copyto(x, u, 'unsafe', m); np.copyto(v, w[None], 'no'); np.broadcast(t, v, k).shape;
np.broadcast(x, v).size; list(np.broadcast(x, v))
"""),
]
_INDEXING = [
    *_each("tril_indices triu_indices", "b; a, n, b"),
    *_each("tril_indices_from triu_indices_from", "x; x, n"),
    *_each(
        "put", "x, i, k, mode; t, i, abs(j), mode; v, n, abs(z); x, [0, 0], [1, 2, 3]; v, i, []"
    ),
    *_each(
        "putmask place", "x, m, k; x, m, y; x, m, [1, 2, 3]; x, m.T, v; x, y, 1; x, m & False, []"
    ),
    *_each(
        "fill_diagonal",
        "x, k; x, [1, 2]; x, abs(i), True; t[:2, :2, :2], 1; x[:, :1], [1, 2], True",
    ),
    *_each("putmask place", "z, True, [1, 0]; x[1:], m[1:], x.copy()"),
    *_each("diagonal trace", "x; t, n, axis, 1"),
    *_lines("""
np.indices((a, b)); np.indices((c, a, b), "f4", True); np.indices(()); np.ix_(i, m.any(0), []);
np.ix_(v, w); np.diag_indices(b, 3); np.diag_indices_from(s); np.mask_indices(b, np.triu, n);
np.ravel_multi_index((i, j), (4, b), mode); np.ravel_multi_index((abs(i), 2), (4, 5), order='F');
np.ravel_multi_index((1, n), (2, 3));
np.ravel_multi_index(np.stack([i, j]), (2, 3), ('clip', 'wrap')); np.r_[v, k, w]; np.r_[x, y];
np.r_[n:4, 0:1:3j, [1, 2]]; np.r_['1', x, y]; np.r_['0,2', v, w]; np.r_['1,3,1', v, w];
np.r_['0,3,-2', x, y]; np.r_[z, k]; np.c_[v, w]; np.c_[x.T, v, 0:b]; np.c_[k, z];
np.select([m, x != 0], [x, v]); np.select([m, m[:1]], [k, y], z); np.select([z != 0], [k], 1.5);
np.choose(i, [j, k, z], mode=mode); np.choose(m, (x, v)); np.choose(i[:, None], x, mode=mode);
np.choose(n, x, mode=mode); np.choose(n, [1, 2.5, 0]); np.choose(i, v, mode=mode);
np.choose(m, [x, x], x); np.compress(v, x, 1); np.compress(v, w); np.compress(r > 1, t, 2);
np.compress([0, 1], x); np.extract(m, x); np.extract(v, t); list(np.ndenumerate(x));
np.trace(t, dtype=complex)
"""),
]
_LOGIC = [
    *_each("isneginf isposinf iscomplex isreal iscomplexobj isrealobj isfortran", "x; z"),
    *_each("isscalar min_scalar_type", "x; z; z[()]; k"),
    *_lines("""
np.isposinf(x, m); np.array_equiv(x, v); np.array_equiv(v, np.stack([v, v])); np.array_equiv(v, i);
np.common_type(x, y); np.mintypecode([x, 'f']); np.iterable(z); np.iterable(v)
"""),
]
_UNARY = "fabs rint conjugate cbrt exp2 deg2rad rad2deg degrees radians modf frexp bitwise_count"
_BINARY = "logaddexp2 float_power fmax fmin heaviside fmod ldexp gcd lcm true_divide"
_MATH = [
    *_each(f"{_UNARY} invert bitwise_not fix around angle sinc real_if_close", "x; z"),
    *_each(f"{_BINARY} left_shift right_shift", "x, v; x, k; k, z; u, i[:1]"),
    *_each(
        "gradient", "x; t, 0.5, axis=axis; x, 2, r; x + 0, r, axis=1, edge_order=2; v, i[0] + 4"
    ),
    *_each("gradient", "x, edge_order=2; v + 0, range(b); z"),
    *_each("trapezoid", "x; t, dx=k, axis=axis; x, r; x, y, axis=0; t, y; v, dx=z"),
    *_each("unwrap", "x * 2; t, None, axis, period=4; v, period=3; v, 2.5, period=2.0"),
    *_each("packbits", "u; m; t, axis; np.tile(m, 3), 1, 'little'; u.sum() > 1"),
    *_each(
        "unpackbits", "u; u[:, :2] + 1, 0; u + 1, 1, 5 * n * bool(b), 'little'; u.max(initial=3)"
    ),
    *_lines("""
np.angle(x, True); np.around(x, n); np.i0(r); np.i0(u / 16); np.i0(n); np.i0(r * 9); np.i0(r * -70);
np.real_if_close(r + 1e-15j); np.real_if_close(r + 1e-5j, 1e-4); np.ediff1d(x); np.ediff1d(v, k);
np.ediff1d(v, w, [1, 2]); np.fmax(x, y, out=x, where=m); np.modf(x, x, y);
np.divmod(r, -0.75, out=(None, r)); np.divmod(i, j); np.divmod(u, k); np.spacing(x); np.spacing(k)
"""),
]
_STATISTICS = [
    *_each("ptp amax amin", "x; t, axis; t, (0, 2), keepdims=True"),
    *_each("average", "x; x, 0, returned=True; x, weights=y; t, 2, v, True"),
    *_each("average", "t, (2, 1), u.T, keepdims=True; v, None, r, True"),
]
_SORTING = [
    *_each("argwhere flatnonzero", "t; v; z"),
    *_each("intersect1d setdiff1d setxor1d union1d", "x, v; v, abs(k); i, []"),
    *_each("intersect1d setdiff1d setxor1d", "r[::-1], np.arange(3), True"),
    *_lines("""
np.intersect1d(x, y, return_indices=True); np.lexsort((v, w)); np.lexsort(t, axis % 2);
np.lexsort((x, m, y), 0); np.lexsort(v); np.sort_complex(x)
"""),
]
_FUNCTIONAL = _lines("""
np.apply_along_axis(np.sum, axis, t); np.apply_along_axis(np.diag, axis, t, k=1);
np.apply_along_axis(lambda line, by: line[::by], 1, x, -1); np.apply_along_axis(len, 0, v);
np.apply_over_axes(np.sum, t, [0, axis]); np.apply_over_axes(np.cumsum, x, 1);
np.piecewise(x, [m, x == 1], [1, lambda p: p[::-1], 2]); np.piecewise(x, [m], [abs]);
np.piecewise(v, v == 1, [lambda p, by: p * by, 1], True);
np.piecewise(z, [z == 0, z == 1], [1, 2, 3]); np.piecewise(i, [[1, 0, 1], [0, 0, 1]], [1, 2]);
np.piecewise(n, n > 0, [1, 2])
""")
_TEXT = [
    *_each("array2string array_repr array_str", "x; z; t, precision=1"),
    *_each("format_float_positional format_float_scientific", "np.float32(0.1) + i[:1].any()"),
]
CALLS = [
    *(*_CREATION, *_MANIPULATION, *_INDEXING, *_LOGIC, *_MATH),
    *(*_STATISTICS, *_SORTING, *_FUNCTIONAL, *_TEXT),
]

# With a = 3, b = 4 and c = 2, and arrays of float64, each of these is an error.
ERRORS = _lines("""
np.require(x, None, 'CF'); np.identity(-1); np.vander(x); np.vander(v, -1); np.geomspace(0, 1);
np.geomspace(1, 2, -1); np.asarray_chkfinite(x / 0); np.flipud(z); np.fliplr(v); np.rot90(v);
np.rot90(x, 1, (0, 0)); np.rot90(t, 1, (0, 1, 2)); np.rollaxis(x, 0, 3); np.broadcast(x, i);
np.column_stack([]); np.dstack([x, v]); np.block([]); np.block([[x], y]); np.block([(x, y)]);
np.block([x, i]); np.array_split(v, 0); np.hsplit(z, 1); np.vsplit(v, 2); np.dsplit(x, 2);
np.hsplit(x, 3); np.delete(v, 4); np.delete(v, [0, -5]); np.delete(v, [0.5]); np.delete(v, True);
np.delete(v, [True]); np.delete(x, 0, 2); np.insert(v, 5, 0); np.insert(v, [1, 9], 0);
np.insert(v, [[1, 2]], 0); np.insert(x, 1, i, 0); np.resize(v, -1); np.trim_zeros(v, 'x');
np.copyto(i, 1.5); np.copyto(v, x); np.copyto(u, 300); np.copyto(v, 1, where=m); np.copyto([1], 2);
np.copyto(np.broadcast_to(v, (2, 4)), 1); np.copyto(x, y, 'any'); np.ix_(x);
np.diag_indices_from(x); np.tril_indices_from(v); np.ravel_multi_index((i, i), (3,));
np.ravel_multi_index(([3], [0]), (3, 3)); np.ravel_multi_index((v,), (3,));
np.ravel_multi_index((1, 1), (2**40, 2**40)); np.ravel_multi_index((1,), (2,), 'near');
np.r_[v, '0']; np.r_['one', v]; np.r_[x, v]; np.select([m], []); np.select([], []);
np.select([x], [y]); np.choose([2], [v, w]); np.choose([3], x); np.choose(v, [v, w]);
np.choose(0, []); np.compress(m, x); np.compress([1] * 5, v); np.put(v, [0, 4], 1);
np.put(v[:0], 0, 1); np.put([1], 0, 1); np.putmask(x, v, 1); np.putmask(i, i, v);
np.place(v, [1] * 4, []); np.fill_diagonal(v, 1); np.fill_diagonal(t, 1); np.diagonal(v);
np.isposinf(x * 1j); np.cbrt(x * 1j); np.gcd(x, 2); np.ldexp(x, y); np.bitwise_count(x);
np.fmod(x, i); np.gradient(v[:1]); np.gradient(v[:2], edge_order=2); np.gradient(v, edge_order=3);
np.gradient(v, i); np.gradient(x, 1, 2, 3); np.ediff1d(i, 0.5); np.unwrap(z); np.packbits(x);
np.packbits(m, bitorder='middle'); np.unpackbits(i); np.unpackbits(u, 1, -33); np.i0(x * 1j);
np.average(x, weights=v); np.average(x, 0, v); np.average(v, weights=[1, -1, 2, -2]); np.ptp(x[:0]);
np.lexsort([]); np.lexsort([v, i]); np.lexsort([v], 1); np.apply_along_axis(np.sum, 1, x[:0]);
np.apply_over_axes(lambda p, _: p.sum(), x, 0); np.piecewise(v, [v > 0], [1, 2, 3])
""")
