// Finds the eigenvalues and right eigenvectors of one tiny general matrix, in one thread.
//
// It balances the matrix, reduces it to Hessenberg form, and runs the shifted QR algorithm. A real
// matrix stays real until then, so its eigenvalues are exactly real or exact conjugate pairs.
#pragma once
#include "cast.cuh"
#include "tiny_matrix.cuh"

// Unrolled, these loops would take seconds to compile, and their bounds vary from thread to thread.
#define GP_LOOP(i, begin, end) _Pragma("unroll 1") for (int i = (begin); i < (end); ++i)

namespace gp::tiny {

[[maybe_unused]] constexpr double epsilon = 0x1p-52, negligible = 0x1p-960;

// One of the two square roots of a number that is far from overflow.
GP_INLINE complex128 either_root(complex128 z) {
  const double large = ::sqrt((modulus(z) + ::fabs(z.re)) / 2), small = large ? z.im / (2 * large) : 0;
  return z.re < 0 ? complex128{small, large} : complex128{large, small};
}

// The original matrix is `basis` times `a` times the inverse of `basis`.
template <class E, int N, bool HasVectors> struct Similar {
  Matrix<E, N, N> a, basis;

  GP_INLINE void exchange(int p, int q) {
    GP_LOOP(i, 0, N) swap_if(true, a.at[p][i], a.at[q][i]);
    GP_LOOP(i, 0, N) {
      swap_if(true, a.at[i][p], a.at[i][q]);
      if constexpr (HasVectors) swap_if(true, basis.at[i][p], basis.at[i][q]);
    }
  }

  // Changes `count` basis vectors from `first` on, by the reflection that maps `v` onto its first axis.
  GP_INLINE void reflect(int first, int count, E* v) {
    double rest = 0, squares = 0;
    GP_LOOP(i, 1, count) rest += bulk(v[i]);
    if (rest == 0) return;
    const double unit = ::fmax(binade(rest + bulk(v[0])), 0x1p-1000);
    GP_LOOP(i, 0, count) v[i] = v[i] / unit, squares += squared_magnitude(v[i]);
    const double length = -::copysign(::sqrt(squares), real_part(v[0]));
    const E gap = v[0] - E{length}, scale = gap / -length;
    v[0] = E{1};
    GP_LOOP(i, 1, count) v[i] = v[i] / gap;
    const auto turn = [=](E* row) {
      E product = {};
      GP_LOOP(i, 0, count) product = product + row[first + i] * v[i];
      GP_LOOP(i, 0, count) row[first + i] = row[first + i] - product * scale * conj(v[i]);
    };
    GP_LOOP(j, 0, N) {
      E product = {};
      GP_LOOP(i, 0, count) product = product + conj(v[i]) * a.at[first + i][j];
      GP_LOOP(i, 0, count) a.at[first + i][j] = a.at[first + i][j] - v[i] * (conj(scale) * product);
    }
    GP_LOOP(i, 0, N) {
      turn(a.at[i]);
      if constexpr (HasVectors) turn(basis.at[i]);
    }
  }

  // Zeros all but the first of `count` elements below the diagonal.
  GP_INLINE void clear_below(int column, int count) {
    E v[N];
    GP_LOOP(i, 0, count) v[i] = a.at[column + 1 + i][column];
    reflect(column + 1, count, v);
    GP_LOOP(i, 1, count) a.at[column + 1 + i][column] = E{};
  }

  // Sets aside the eigenvalues that zeros expose, and gives each other row its column's size.
  GP_INLINE void balance() {
    int low = 0, high = N;
    const auto measure = [&](int k, double& row, double& column) {
      row = column = 0;
      GP_LOOP(i, low, high) if (i != k) row += bulk(a.at[k][i]), column += bulk(a.at[i][k]);
    };
    double row, column;
    for (int k = high - 1; k >= low; --k) {
      measure(k, row, column);
      if (row == 0) exchange(k, --high), k = high;
    }
    for (int k = low; k < high; ++k) {
      measure(k, row, column);
      if (column == 0) exchange(k, low), k = low++;
    }
    bool has_changed = true;
    for (int sweep = 0; sweep < most_sweeps && has_changed; ++sweep) {
      has_changed = false;
      GP_LOOP(k, low, high) {
        // Counting the diagonal stops a scaling that would only make the vectors less accurate.
        measure(k, row, column);
        row += bulk(a.at[k][k]), column += bulk(a.at[k][k]);
        const double factor = binade(::sqrt(2 * row) / ::sqrt(column));
        if (!(factor > 0x1p-500 && factor < 0x1p500)) continue;
        if (column * factor + row / factor >= 0.95 * (column + row)) continue;
        has_changed = true;
        GP_LOOP(i, 0, N) {
          if (i != k) a.at[k][i] = a.at[k][i] / factor, a.at[i][k] = a.at[i][k] * factor;
          if constexpr (HasVectors) basis.at[i][k] = basis.at[i][k] * factor;
        }
      }
    }
  }

  // Whether the element left of the diagonal is too small to move an eigenvalue (Ahues and Tisseur).
  GP_INLINE bool splits_at(int k) const {
    const double below = bulk(a.at[k][k - 1]), above = bulk(a.at[k - 1][k]), own = bulk(a.at[k][k]);
    if (below <= negligible) return true;
    double size = own + bulk(a.at[k - 1][k - 1]);
    if (size == 0) size = (k > 1 ? bulk(a.at[k - 1][k - 2]) : 0) + (k + 1 < N ? bulk(a.at[k + 1][k]) : 0);
    const double gap = bulk(a.at[k - 1][k - 1] - a.at[k][k]), unit = own + gap + below + above;
    const double tolerance = ::fmax(epsilon * own * (gap / unit), negligible);
    return below <= epsilon * size && below * (above / unit) <= tolerance;
  }

  // The eigenvalues of the 2 x 2 block at `k`, less its last element. The larger comes first.
  GP_INLINE void solve_block(int k, complex128& far, complex128& near) const {
    const E half = (a.at[k][k] - a.at[k + 1][k + 1]) * 0.5, above = a.at[k][k + 1], below = a.at[k + 1][k];
    const double size = bulk(half) + ::sqrt(bulk(above)) * ::sqrt(bulk(below));
    const double unit = ::fmax(binade(size), 0x1p-500);
    const complex128 middle = astype<complex128>(half / unit);
    const complex128 product = astype<complex128>((above / unit) * (below / unit));
    complex128 root = either_root(middle * middle + product);
    const double alignment = middle.re * root.re + middle.im * root.im;
    if (alignment < 0 || (alignment == 0 && root.im < 0)) root = negative(root);
    far = middle + root;
    near = bulk(far) == 0 ? far : !is_complex<E> && far.im != 0 ? conj(far) : negative(product) / far;
    far = far * unit, near = near * unit;
  }

  // One QR step on the rows from `low` to `last`. A real matrix takes a conjugate pair of shifts.
  GP_INLINE void chase(int low, int last, int attempt) {
    complex128 far, shift;
    solve_block(last - 1, far, shift);
    if (attempt % 10 == 9) {  // Such shifts can cycle, as they do for a permutation.
      shift = complex128{0.75, 0.66} * (bulk(a.at[last][last - 1]) + bulk(a.at[low + 1][low]));
    }
    shift = shift + astype<complex128>(a.at[last][last]);
    constexpr int width = is_complex<E> ? 2 : 3;
    const E below = a.at[low + 1][low];
    E v[width];
    if constexpr (is_complex<E>) {
      v[0] = a.at[low][low] - shift, v[1] = below;
    } else {
      const double gap = a.at[low][low] - shift.re, unit = bulk(gap) + bulk(shift.im) + bulk(below);
      v[0] = gap * (gap / unit) + shift.im * (shift.im / unit) + a.at[low][low + 1] * (below / unit);
      v[1] = (gap + (a.at[low + 1][low + 1] - shift.re)) * (below / unit);
      v[2] = a.at[low + 2][low + 1] * (below / unit);
    }
    reflect(low, width, v);
    GP_LOOP(k, low, last - 1) clear_below(k, last - k < width ? last - k : width);
  }

  // Leaves blocks of one or two rows on the diagonal, and zeros below. False if that takes too long.
  GP_INLINE bool reduce() {
    GP_LOOP(k, 0, N - 2) clear_below(k, N - 1 - k);
    double largest = 0;
    GP_LOOP(i, 0, N) GP_LOOP(j, 0, N) largest = ::fmax(largest, bulk(a.at[i][j]));
    for (int last = N - 1, attempt = 0; last > 0;) {
      int low = last;
      // Elements of very different sizes can stall. What is small beside the whole then suffices.
      const double floor = attempt < 60 ? 0 : epsilon * largest;
      while (low > 0 && bulk(a.at[low][low - 1]) > floor && !splits_at(low)) --low;
      if (low > 0) a.at[low][low - 1] = E{};
      if (last - low < 2) last = low - 1, attempt = 0;
      else if (attempt == 300) return false;
      else chase(low, last, attempt++);
    }
    return true;
  }
};

// Replaces the basis with that of an upper triangle, whose diagonal is the values.
template <int N>
GP_INLINE void split_block(Matrix<complex128, N, N>& a, Matrix<complex128, N, N>& basis, int k,
                           complex128 far) {
  // (far, below) is the block's first eigenvector.
  const double length = ::hypot(modulus(far), modulus(a.at[k + 1][k]));
  const complex128 p = far / length, q = a.at[k + 1][k] / length;
  const auto turn = [](complex128& first, complex128& second, complex128 x, complex128 y) {
    const complex128 old = first;
    first = old * x + second * y, second = second * conj(x) - old * conj(y);
  };
  GP_LOOP(j, 0, N) turn(a.at[k][j], a.at[k + 1][j], conj(p), conj(q));
  GP_LOOP(i, 0, N) turn(a.at[i][k], a.at[i][k + 1], p, q), turn(basis.at[i][k], basis.at[i][k + 1], p, q);
}

// Gives the unit vector of value `k`, whose largest element is real. `a` is upper triangular.
template <int N>
GP_INLINE void find_vector(const Matrix<complex128, N, N>& a, const Matrix<complex128, N, N>& basis,
                           const complex128* values, int k, bool is_real, complex128* vector) {
  complex128 x[N];
  x[k] = {1, 0};
  const double least_gap = ::fmax(epsilon * bulk(values[k]), negligible);
  for (int i = k - 1; i >= 0; --i) {
    complex128 sum = {}, gap = values[k] - values[i];
    GP_LOOP(j, i + 1, k + 1) sum = sum + a.at[i][j] * x[j];
    if (bulk(gap) < least_gap) gap = {least_gap, 0};
    // The vector shrinks as it would grow, so that a defective matrix causes no overflow.
    const double shrinking = bulk(sum) > bulk(gap) ? bulk(gap) / bulk(sum) : 1;
    GP_LOOP(j, i + 1, k + 1) x[j] = x[j] * shrinking;
    x[i] = sum * shrinking / gap;
  }
  int largest = 0;
  GP_LOOP(i, 0, N) {
    vector[i] = {};
    GP_LOOP(j, 0, k + 1) vector[i] = vector[i] + basis.at[i][j] * x[j];
    if (modulus(vector[i]) > modulus(vector[largest])) largest = i;
  }
  const complex128 divisor = is_real && vector[largest].re < 0 ? negative(vector[largest]) : vector[largest];
  double squares = 0;
  GP_LOOP(i, 0, N) {
    vector[i] = vector[i] / divisor;
    if (is_real || i == largest) vector[i].im = 0;
    squares += squared_magnitude(vector[i]);
  }
  GP_LOOP(i, 0, N) vector[i] = vector[i] / ::sqrt(squares);
}

// The elements are finite, and their squares do not overflow. Each row of `vectors` gets one.
template <bool HasVectors, class E, int N>
GP_INLINE bool eig(const Matrix<E, N, N>& given, complex128 (&values)[N], Matrix<complex128, N, N>& vectors) {
  Similar<E, N, HasVectors> form{given, identity<E, N, N>()};
  form.balance();
  if constexpr (N > 2) {
    if (!form.reduce()) return false;
  }
  Matrix<complex128, N, N> a, basis;
  GP_LOOP(i, 0, N) {
    values[i] = astype<complex128>(form.a.at[i][i]);
    GP_LOOP(j, 0, HasVectors ? N : 0) {
      a.at[i][j] = astype<complex128>(form.a.at[i][j]);
      basis.at[i][j] = astype<complex128>(form.basis.at[i][j]);
    }
  }
  GP_LOOP(k, 0, N - 1) {
    if (bulk(form.a.at[k + 1][k]) == 0) continue;
    complex128 far, near;
    form.solve_block(k, far, near);
    values[k] = values[k + 1] + far, values[k + 1] = values[k + 1] + near;
    if constexpr (HasVectors) split_block(a, basis, k, far);
  }
  GP_LOOP(k, 0, HasVectors ? N : 0) {
    if (!is_complex<E> && values[k].im < 0) {
      GP_LOOP(i, 0, N) vectors.at[k][i] = conj(vectors.at[k - 1][i]);
    } else {
      find_vector(a, basis, values, k, !is_complex<E> && values[k].im == 0, vectors.at[k]);
    }
  }
  return true;
}

}  // namespace gp::tiny
