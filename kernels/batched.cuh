// Single-precision states for sum and var, which take a batch of elements at a time.
//
// Most cards run double at a small fraction of float's rate. So a thread adds each batch pairwise in
// float, and keeps a compensated total of its batches. It stops at the first batch that `admit`
// refuses, because float lacks the range. `finish` gives the state in reducers.cuh, which takes
// the remaining elements in double. A NaN is admitted, and spreads to the result.
#pragma once
#include "reducers.cuh"

namespace gp {

// The other reducers take the elements one by one.
template <class Reducer> struct Batched {
  static constexpr bool is_quicker = false;
  Reducer state;
  template <class T, int N> GP_INLINE bool admit(T (&)[N]) { return true; }
  template <class T, int N, class Index> GP_INLINE void add(const T (&x)[N], const Index (&positions)[N]) {
#pragma unroll
    for (int k = 0; k < N; ++k) state.add(x[k], positions[k]);
  }
  GP_INLINE Reducer finish() const { return state; }
};

template <int N> GP_INLINE float pairwise_sum(const float* x) {
  if constexpr (N == 1) return *x;
  else return add(pairwise_sum<N / 2>(x), pairwise_sum<N - N / 2>(x + N / 2));
}

// It ignores NaN, unless all are NaN.
template <int N> GP_INLINE float largest_magnitude(const float* x) {
  if constexpr (N == 1) {
    return magnitude(*x);
  } else {
    const float a = largest_magnitude<N / 2>(x), b = largest_magnitude<N - N / 2>(x + N / 2);
    float r;
    GP_PTX("max.f32 %0, %1, %2;", ::fmaxf(a, b), "=f"(r) : "f"(a), "f"(b));
    return r;
  }
}

GP_INLINE float rough_reciprocal(float a) {
  float r;
  GP_PTX("rcp.approx.f32 %0, %1;", 1 / a, "=f"(r) : "f"(a));
  return r;
}

// Kahan's summation, whose error does not grow with the number of terms.
struct Compensated {
  float total = -0.0f, excess = 0;
  GP_INLINE void add(float x) {
    const float term = subtract(x, excess), next = gp::add(total, term);
    excess = subtract(subtract(next, total), term);
    total = next;
  }
  GP_INLINE double result() const { return to_double(total) - to_double(excess); }
};

template <class Index> struct Batched<Sum<float, Index>> {
  static constexpr bool is_quicker = true;
  Compensated sum;
  // A thread's total of such elements cannot overflow.
  template <int N> GP_INLINE bool admit(float (&x)[N]) { return !less(0x1p88f, largest_magnitude<N>(x)); }
  template <int N> GP_INLINE void add(const float (&x)[N], const Index (&)[N]) { sum.add(pairwise_sum<N>(x)); }
  GP_INLINE Sum<float, Index> finish() const {
    Sum<float, Index> state;
    state.total = sum.result();
    return state;
  }
};

// Welford's update, for a batch at a time. Deviations are measured from `centre`, the mean so far as
// a float, so their squares never cancel by more than half.
template <class Index> struct Batched<Spread<float, Index>> {
  static constexpr bool is_quicker = true;
  float centre = 0, residue = 0;  // The residue is the sum of the deviations.
  Compensated squares;
  Index count = 0;

  // Replaces the elements with their deviations, whose squares must neither overflow nor underflow.
  template <int N> GP_INLINE bool admit(float (&x)[N]) {
    if (count == 0) {
      float shares[N];
#pragma unroll
      for (int k = 0; k < N; ++k) shares[k] = multiply(x[k], 1.0f / N);
      centre = pairwise_sum<N>(shares);
    }
#pragma unroll
    for (int k = 0; k < N; ++k) x[k] = subtract(x[k], centre);
    const float largest = largest_magnitude<N>(x);
    return !(less(0x1p46f, largest) | (less(0.0f, largest) & less(largest, 0x1p-56f)));
  }

  template <int N> GP_INLINE void add(const float (&deviations)[N], const Index (&)[N]) {
    constexpr int pairs = (N + 1) / 2;
    float terms[pairs];
#pragma unroll
    for (int k = 0; k < pairs; ++k) {
      terms[k] = square(deviations[k]);
      if (k + pairs < N) terms[k] = fma(deviations[k + pairs], deviations[k + pairs], terms[k]);
    }
    count += N;
    const float size = float(count), total = gp::add(residue, pairwise_sum<N>(deviations));
    const float moved = fma(total, rough_reciprocal(size), centre), step = subtract(centre, moved);
    centre = moved, residue = fma(size, step, total);
    squares.add(fma(step, gp::add(total, residue), pairwise_sum<pairs>(terms)));
  }

  GP_INLINE Spread<float, Index> finish() const {
    Spread<float, Index> state;
    state.origin = count ? to_double(centre) : 0, state.mean = to_double(residue);
    state.squares.total = squares.result(), state.count = count;
    return state;
  }
};

template <template <class, class> class Reducer, class Index> struct BatchedByParts {
  static constexpr bool is_quicker = true;
  Batched<Reducer<float, Index>> re, im;

  template <int N> struct Parts {
    float re[N], im[N];
    GP_INLINE Parts(const complex64 (&z)[N]) {
#pragma unroll
      for (int k = 0; k < N; ++k) re[k] = z[k].re, im[k] = z[k].im;
    }
  };
  template <int N> GP_INLINE bool admit(complex64 (&z)[N]) {
    Parts<N> parts(z);
    const bool is_admitted = re.admit(parts.re) & im.admit(parts.im);
#pragma unroll
    for (int k = 0; k < N; ++k) z[k] = {parts.re[k], parts.im[k]};
    return is_admitted;
  }
  template <int N> GP_INLINE void add(const complex64 (&z)[N], const Index (&positions)[N]) {
    const Parts<N> parts(z);
    re.add(parts.re, positions), im.add(parts.im, positions);
  }
  GP_INLINE Reducer<complex64, Index> finish() const {
    Reducer<complex64, Index> state;
    state.re = re.finish(), state.im = im.finish();
    return state;
  }
};
template <class Index> struct Batched<Sum<complex64, Index>> : BatchedByParts<Sum, Index> {};
template <class Index> struct Batched<Spread<complex64, Index>> : BatchedByParts<Spread, Index> {};

}  // namespace gp
