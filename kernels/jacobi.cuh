// The eigenvalues of one small real symmetric matrix, by Jacobi's rotations in a single block.
//
// It works in double, on elements that are finite and whose squares do not overflow.
#pragma once
#include "ieee.cuh"

namespace gp {

// Rotates rows p and q, and the same columns. With p == q it does nothing.
struct Rotation {
  double cosine, sine, shift;
  int p, q;

  GP_INLINE void turn(double& at_p, double& at_q) const {
    const double a = at_p, b = at_q;
    at_p = fma(cosine, a, -sine * b), at_q = fma(sine, a, cosine * b);
  }
};

template <int Side> struct Jacobi {
  double triangle[Side * (Side + 1) / 2];
  double vectors[Side][Side];  // One in each row.
  Rotation rotations[Side / 2 + 1];
  int ranks[Side];

  GP_INLINE double& at(int i, int j) {
    return i > j ? triangle[i * (i + 1) / 2 + j] : triangle[j * (j + 1) / 2 + i];
  }

  // Zeroes element (p, q), unless it is negligible already.
  GP_INLINE Rotation choose(int p, int q, double precision) {
    const double off = at(p, q), gap = at(q, q) - at(p, p);
    const double negligible = fma(precision * precision, ::fabs(at(p, p) * at(q, q)), 0x1p-400);
    if (p == q || off * off <= negligible) return {1, 0, 0, p, q};
    const double tangent = 2 * off / (gap + ::copysign(::sqrt(fma(gap, gap, 4 * off * off)), gap));
    const double cosine = 1 / ::sqrt(fma(tangent, tangent, 1.0));
    return {cosine, tangent * cosine, tangent * off, p, q};
  }

  GP_INLINE void turn_diagonal(const Rotation r) {
    if (r.sine != 0) at(r.p, r.p) -= r.shift, at(r.q, r.q) += r.shift, at(r.p, r.q) = 0;
  }

  // Updates the four elements where the rows of one rotation cross the columns of another.
  GP_INLINE void turn_crossing(const Rotation r, const Rotation s) {
    double &pp = at(r.p, s.p), &pq = at(r.p, s.q), &qp = at(r.q, s.p), &qq = at(r.q, s.q);
    double a = pp, b = pq, c = qp, d = qq;
    r.turn(a, c), r.turn(b, d), s.turn(a, b), s.turn(c, d);
    pp = a, pq = b, qp = c, qq = d;
  }
};

// Reads the lower triangle. Writes ascending values and, unless `vectors` is null, a vector in
// each of its rows. The values are NaN if the iteration does not converge.
template <class T, int Side, int Threads>
GP_INLINE void eigh(Jacobi<Side>& s, const T* matrix, T* values, T* vectors, int n) {
  static_assert((Side / 2 + 1) * (Side / 2 + 2) / 2 <= Threads, "a thread for each crossing");
  constexpr int most_sweeps = 64;
  constexpr double precision = is_same<T, float> ? 0x1p-28 : 0x1p-53;
  const auto narrowed = [](double x) {
    if constexpr (is_same<T, float>) return to_float(x);
    else return x;
  };
  const int thread = threadIdx.x, column = thread % Side;
  const int first_row = column < n ? thread / Side : Side;
  for (int row = first_row; row < n; row += Threads / Side) {
    s.vectors[row][column] = row == column;
    if (column > row) continue;
    if constexpr (is_same<T, float>) s.at(row, column) = to_double(matrix[row * n + column]);
    else s.at(row, column) = matrix[row * n + column];
  }
  int major = 0, minor = thread;
  while (minor > major) minor -= ++major;

  bool is_turning = true;
  for (int sweep = 0; sweep < most_sweeps && is_turning; ++sweep) {
    bool has_turned = false;
    // A step takes the pairs whose sum is its number, modulo n. No two of them share an index.
    for (int step = 0; step < n; ++step) {
      const int pairs = (n - step % 2) / 2 + 1;
      __syncthreads();
      if (thread < pairs) {
        const int p = step / 2 - thread, q = (step + 1) / 2 + thread;
        s.rotations[thread] = s.choose(p < 0 ? p + n : p, q < n ? q : q - n, precision);
        has_turned |= s.rotations[thread].sine != 0;
      }
      __syncthreads();
      if (major < pairs && minor < major) s.turn_crossing(s.rotations[major], s.rotations[minor]);
      if (major < pairs && minor == major) s.turn_diagonal(s.rotations[major]);
      for (int pair = first_row; vectors && pair < pairs; pair += Threads / Side) {
        const Rotation r = s.rotations[pair];
        if (r.sine != 0) r.turn(s.vectors[r.p][column], s.vectors[r.q][column]);
      }
    }
    is_turning = __syncthreads_or(has_turned);
  }

  if (thread < n) {
    const double value = s.at(thread, thread);
    int rank = 0;
    for (int other = 0; other < n; ++other) {
      rank += other < thread ? s.at(other, other) <= value : s.at(other, other) < value;
    }
    s.ranks[thread] = rank;
    values[is_turning ? thread : rank] = is_turning ? not_a_number<T>() : narrowed(value);
  }
  __syncthreads();
  for (int row = first_row; vectors && row < n; row += Threads / Side) {
    vectors[s.ranks[row] * n + column] = narrowed(s.vectors[row][column]);
  }
}

}  // namespace gp
