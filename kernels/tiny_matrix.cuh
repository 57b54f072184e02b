// Solves and decomposes one tiny matrix in the registers of one thread, in double precision.
//
// `E` is double or complex128. Every loop is unrolled, so that no index is computed at run time.
#pragma once
#include "arithmetic.cuh"

#define GP_FOR(i, begin, end) _Pragma("unroll") for (int i = (begin); i < (end); ++i)

namespace gp::tiny {

template <class E, int Rows, int Columns> struct Matrix { E at[Rows][Columns]; };

GP_INLINE complex128 operator+(complex128 a, complex128 b) { return add(a, b); }
GP_INLINE complex128 operator-(complex128 a, complex128 b) { return subtract(a, b); }
GP_INLINE complex128 operator*(complex128 a, complex128 b) { return multiply(a, b); }
GP_INLINE complex128 operator*(complex128 a, double b) { return {a.re * b, a.im * b}; }
GP_INLINE complex128 operator/(complex128 a, double b) { return divide_parts(a, b); }
// Equal operands must give exactly 1, or a matrix with two equal rows would not be singular.
GP_INLINE complex128 operator/(complex128 a, complex128 b) {
  return equal(a, b) && isfinite(a) ? complex128{1, 0} : divide(a, b);
}
GP_INLINE double real_part(double x) { return x; }
GP_INLINE double real_part(complex128 z) { return z.re; }
GP_INLINE double modulus(double x) { return ::fabs(x); }
GP_INLINE double modulus(complex128 z) { return ::hypot(z.re, z.im); }
// LAPACK chooses pivots by this measure.
GP_INLINE double bulk(double x) { return ::fabs(x); }
GP_INLINE double bulk(complex128 z) { return ::fabs(z.re) + ::fabs(z.im); }

template <class T> GP_INLINE void swap_if(bool condition, T& a, T& b) {
  const T first = a, second = b;
  a = condition ? second : first, b = condition ? first : second;
}

template <class E, int Rows, int Columns> GP_INLINE Matrix<E, Rows, Columns> identity() {
  Matrix<E, Rows, Columns> one;
  GP_FOR(i, 0, Rows) GP_FOR(j, 0, Columns) one.at[i][j] = E{i == j ? 1.0 : 0.0};
  return one;
}

template <class E, int Rows, int Columns>
GP_INLINE Matrix<E, Columns, Rows> adjoint(const Matrix<E, Rows, Columns>& a) {
  Matrix<E, Columns, Rows> b;
  GP_FOR(i, 0, Rows) GP_FOR(j, 0, Columns) b.at[j][i] = conj(a.at[i][j]);
  return b;
}

// Gaussian elimination with partial pivoting, applied to `b` too. Returns the permutation's sign.
template <class E, int N, int K> GP_INLINE double eliminate(Matrix<E, N, N>& a, Matrix<E, N, K>& b) {
  double sign = 1;
  GP_FOR(k, 0, N - 1) {
    int best = k;
    double largest = bulk(a.at[k][k]);
    GP_FOR(i, k + 1, N) {
      if (bulk(a.at[i][k]) > largest) best = i, largest = bulk(a.at[i][k]);
    }
    sign = best == k ? sign : -sign;
    GP_FOR(i, k + 1, N) {
      GP_FOR(j, k, N) swap_if(i == best, a.at[k][j], a.at[i][j]);
      GP_FOR(j, 0, K) swap_if(i == best, b.at[k][j], b.at[i][j]);
    }
    GP_FOR(i, k + 1, N) {
      const E factor = largest == 0 ? a.at[i][k] : a.at[i][k] / a.at[k][k];
      GP_FOR(j, k + 1, N) a.at[i][j] = a.at[i][j] - factor * a.at[k][j];
      GP_FOR(j, 0, K) b.at[i][j] = b.at[i][j] - factor * b.at[k][j];
    }
  }
  return sign;
}

// Replaces `b` with the solution. Returns false if the matrix is singular.
template <class E, int N, int K> GP_INLINE bool solve(Matrix<E, N, N> a, Matrix<E, N, K>& b) {
  eliminate(a, b);
  bool is_regular = true;
  GP_FOR(step, 0, N) {
    const int k = N - 1 - step;
    is_regular &= bulk(a.at[k][k]) != 0;
    GP_FOR(j, 0, K) {
      b.at[k][j] = b.at[k][j] / a.at[k][k];
      GP_FOR(i, 0, k) b.at[i][j] = b.at[i][j] - a.at[i][k] * b.at[k][j];
    }
  }
  return is_regular;
}

template <class E, int N> GP_INLINE void slogdet(Matrix<E, N, N> a, E& sign, double& logarithm) {
  Matrix<E, N, 1> unused = {};
  sign = E{eliminate(a, unused)}, logarithm = 0;
  bool is_singular = false;
  GP_FOR(k, 0, N) {
    const double size = modulus(a.at[k][k]);
    is_singular |= size == 0;
    if constexpr (is_complex<E>) sign = sign * (a.at[k][k] / size);
    else sign = a.at[k][k] < 0 ? -sign : sign;
    logarithm += ::log(size);
  }
  if (is_singular) sign = E{}, logarithm = -infinity<double>();
}

// Replaces the matrix with the factor of its lower triangle. Returns whether it is positive definite.
template <class E, int N> GP_INLINE bool cholesky(Matrix<E, N, N>& a) {
  bool is_definite = true;
  GP_FOR(k, 0, N) {
    is_definite &= !(real_part(a.at[k][k]) <= 0);
    const double root = ::sqrt(real_part(a.at[k][k]));
    a.at[k][k] = E{root};
    GP_FOR(i, k + 1, N) {
      a.at[i][k] = a.at[i][k] / root, a.at[k][i] = E{};
      GP_FOR(j, k + 1, i + 1) a.at[i][j] = a.at[i][j] - a.at[i][k] * conj(a.at[j][k]);
    }
  }
  return is_definite;
}

// Householder's QR, with LAPACK's signs. It leaves R in `a`, and returns K columns of Q.
template <int K, class E, int M, int N> GP_INLINE Matrix<E, M, K> qr(Matrix<E, M, N>& a) {
  constexpr int steps = M < N ? M : N;
  // Reflection k is 1 - scales[k] v v*, where v is 1 in row k, and below it is column k of `a`.
  E scales[steps];
  const auto reflect = [&a](int k, E scale, auto& target, int j) {
    E product = target.at[k][j];
    GP_FOR(i, k + 1, M) product = product + conj(a.at[i][k]) * target.at[i][j];
    product = product * scale;
    target.at[k][j] = target.at[k][j] - product;
    GP_FOR(i, k + 1, M) target.at[i][j] = target.at[i][j] - a.at[i][k] * product;
  };
  GP_FOR(k, 0, steps) {
    const E head = a.at[k][k];
    double rest = bulk(head - E{real_part(head)});
    GP_FOR(i, k + 1, M) rest += bulk(a.at[i][k]);
    scales[k] = E{};
    if (rest != 0 && (is_complex<E> || k < M - 1)) {
      // A column may be far smaller than the matrix, so it is scaled before it is squared.
      const double unit = ::fmax(binade(rest + bulk(head)), 0x1p-1000), inverse = 1 / unit;
      double squares = 0;
      GP_FOR(i, k, M) squares += squared_magnitude(a.at[i][k] * inverse);
      const double length = -::copysign(::sqrt(squares), real_part(head));
      const E gap = head * inverse - E{length}, divisor = E{1} / gap;
      scales[k] = gap / -length;
      GP_FOR(i, k + 1, M) a.at[i][k] = a.at[i][k] * inverse * divisor;
      a.at[k][k] = E{length * unit};
    }
    GP_FOR(j, k + 1, N) reflect(k, conj(scales[k]), a, j);
  }
  auto q = identity<E, M, K>();
  GP_FOR(step, 0, steps) {
    const int k = steps - 1 - step;
    GP_FOR(j, k, K) reflect(k, scales[k], q, j);
    GP_FOR(i, k + 1, M) a.at[i][k] = E{};
  }
  return q;
}

// Jacobi's method converges quadratically, so later sweeps would only stir the rounding errors.
[[maybe_unused]] constexpr int most_sweeps = 24;

// The rotation that makes the Hermitian matrix [[first, off], [conj(off), second]] diagonal.
template <class E> struct Rotation {
  double cosine, shift;
  E sine;

  static GP_INLINE bool is_needed(double first, double second, E off, double precision) {
    return squared_magnitude(off) > precision * precision * ::fabs(first * second) + 0x1p-600;
  }
  GP_INLINE Rotation(double first, double second, E off) {
    const double gap = second - first, square = squared_magnitude(off);
    const double ratio = 2 / (gap + ::copysign(::sqrt(gap * gap + 4 * square), gap));
    shift = ratio * square;
    cosine = 1 / ::sqrt(1 + ratio * shift);
    sine = off * (cosine * ratio);
  }
  GP_INLINE void turn(E& at_p, E& at_q) const {
    const E a = at_p, b = at_q;
    at_p = a * cosine - conj(sine) * b, at_q = sine * a + b * cosine;
  }
};

// Sorts the values, and the columns of the matrices with them.
template <bool Descending, int N, class... Matrices>
GP_INLINE void sort_columns(double (&values)[N], Matrices&... matrices) {
  GP_FOR(p, 0, N) GP_FOR(q, p + 1, N) {
    const bool is_wrong = Descending ? values[p] < values[q] : values[q] < values[p];
    const auto swap_columns = [=](auto& matrix) {
      GP_FOR(i, 0, int(sizeof(matrix.at) / sizeof(matrix.at[0]))) {
        swap_if(is_wrong, matrix.at[i][p], matrix.at[i][q]);
      }
    };
    swap_if(is_wrong, values[p], values[q]);
    (swap_columns(matrices), ...);
  }
}

// Reads the lower triangle, whose elements are finite and whose squares do not overflow.
template <class E, int N> GP_INLINE Matrix<E, N, N> eigh(Matrix<E, N, N> a, double (&values)[N]) {
  auto vectors = identity<E, N, N>();
  GP_FOR(i, 0, N) values[i] = real_part(a.at[i][i]);
  bool is_turning = true;
#pragma unroll 1
  for (int sweep = 0; sweep < most_sweeps && is_turning; ++sweep) {
    is_turning = false;
    GP_FOR(p, 0, N) GP_FOR(q, p + 1, N) {
      if (!Rotation<E>::is_needed(values[p], values[q], a.at[q][p], 0x1p-53)) continue;
      const Rotation<E> rotation(values[p], values[q], conj(a.at[q][p]));
      is_turning = true;
      values[p] -= rotation.shift, values[q] += rotation.shift, a.at[q][p] = E{};
      GP_FOR(i, 0, N) {
        rotation.turn(vectors.at[i][p], vectors.at[i][q]);
        if (i == p || i == q) continue;
        E at_p = i > p ? a.at[i][p] : conj(a.at[p][i]), at_q = i > q ? a.at[i][q] : conj(a.at[q][i]);
        rotation.turn(at_p, at_q);
        if (i > p) a.at[i][p] = at_p;
        else a.at[p][i] = conj(at_p);
        if (i > q) a.at[i][q] = at_q;
        else a.at[q][i] = conj(at_q);
      }
    }
  }
  sort_columns<false>(values, vectors);
  return vectors;
}

// Rotates the columns until they are orthogonal (Hestenes' method). A QR then normalises them, and
// supplies those that a singular or tall matrix lacks. The elements are as for `eigh`.
template <class E, int M, int N, int K, int L, int Count>
GP_INLINE void svd(Matrix<E, M, N> a, Matrix<E, M, K>& u, double (&values)[Count], Matrix<E, N, L>& v) {
  if constexpr (M < N) {
    svd(adjoint(a), v, values, u);
  } else {
    const auto squares = [&a](int j) {
      double sum = 0;
      GP_FOR(i, 0, M) sum += squared_magnitude(a.at[i][j]);
      return sum;
    };
    v = identity<E, N, N>();
    bool is_turning = true;
#pragma unroll 1
    for (int sweep = 0; sweep < most_sweeps && is_turning; ++sweep) {
      is_turning = false;
      GP_FOR(p, 0, N) GP_FOR(q, p + 1, N) {
        const double first = squares(p), second = squares(q);
        E off = {};
        GP_FOR(i, 0, M) off = off + conj(a.at[i][p]) * a.at[i][q];
        if (!Rotation<E>::is_needed(first, second, off, 0x1p-51)) continue;
        const Rotation<E> rotation(first, second, off);
        is_turning = true;
        GP_FOR(i, 0, M) rotation.turn(a.at[i][p], a.at[i][q]);
        GP_FOR(i, 0, N) rotation.turn(v.at[i][p], v.at[i][q]);
      }
    }
    GP_FOR(j, 0, N) values[j] = ::sqrt(squares(j));
    sort_columns<true>(values, a, v);
    u = qr<K>(a);
    GP_FOR(j, 0, N) GP_FOR(i, 0, M) u.at[i][j] = u.at[i][j] * ::copysign(1.0, real_part(a.at[j][j]));
  }
}

}  // namespace gp::tiny
