// Runs the routines of tiny_matrix.cuh and tiny_eigen.cuh on a stack, with a thread for each matrix.
//
// A block moves its matrices through shared memory, so that adjacent threads touch adjacent elements.
#pragma once
#include "cast.cuh"
#include "tiny_eigen.cuh"
#include "tiny_matrix.cuh"

namespace gp::tiny {

// The stacks are dense, in C order, and in the order of NumPy's arguments and results.
struct Stacks {
  const void* inputs[2];
  void* outputs[3];
  int* has_failed;
  int64 count;
};

// `T` is the stacks' dtype, and `Real` that of its parts. The matrices have M rows and N columns.
// `K` is the number of columns to solve for, or whether Q, U and Vh are to be square.
template <class T, class Real, class E, int M, int N, int K, int Threads> struct Block {
  static constexpr int shorter = M < N ? M : N, longer = M + N - shorter;
  static constexpr int most_elements = longer * (longer < K ? K : longer);
  const Stacks& stacks;

  GP_INLINE int64 first() const { return int64(blockIdx.x) * Threads; }
  GP_INLINE int own() const { return stacks.count - first() < Threads ? stacks.count - first() : Threads; }

  // Waits until the shared memory is free. An odd pitch keeps a warp's threads in different banks.
  static GP_INLINE T* board() {
    __shared__ T memory[Threads * (most_elements | 1)];
    __syncthreads();
    return memory;
  }

  // A thread past the end of the stack gets the block's first matrix, and stores nothing.
  template <int Columns> GP_INLINE Matrix<E, M, Columns> load(int input) const {
    constexpr int size = M * Columns, pitch = size | 1;
    const T* source = static_cast<const T*>(stacks.inputs[input]) + first() * size;
    T* shared = board();
    T loaded[size] = {};
    GP_FOR(step, 0, size) {
      const int k = threadIdx.x + step * Threads;
      if (k < own() * size) loaded[step] = source[k];
    }
    GP_FOR(step, 0, size) {
      const int k = threadIdx.x + step * Threads;
      shared[k / size * pitch + k % size] = loaded[step];
    }
    __syncthreads();
    const T* mine = shared + (int(threadIdx.x) < own() ? threadIdx.x : 0) * pitch;
    Matrix<E, M, Columns> a;
    GP_FOR(i, 0, M) GP_FOR(j, 0, Columns) a.at[i][j] = astype<E>(mine[i * Columns + j]);
    return a;
  }

  // Stores the first rows of a matrix.
  template <class Stored, int Rows, class Element, int AllRows, int Columns>
  GP_INLINE void store(int output, const Matrix<Element, AllRows, Columns>& a) const {
    constexpr int size = Rows * Columns, pitch = size | 1;
    Stored* shared = reinterpret_cast<Stored*>(board());
    GP_FOR(i, 0, Rows) GP_FOR(j, 0, Columns) {
      shared[threadIdx.x * pitch + i * Columns + j] = astype<Stored>(a.at[i][j]);
    }
    __syncthreads();
    Stored* target = static_cast<Stored*>(stacks.outputs[output]) + first() * size;
    for (int k = threadIdx.x; k < own() * size; k += Threads) target[k] = shared[k / size * pitch + k % size];
  }

  GP_INLINE void require(bool has_succeeded) const {
    if (!has_succeeded) *stacks.has_failed = 1;
  }

  GP_INLINE void solve() const {
    const auto a = load<N>(0);
    auto b = load<K>(1);
    require(tiny::solve(a, b));
    store<T, N>(0, b);
  }

  GP_INLINE void inv() const {
    auto b = identity<E, N, N>();
    require(tiny::solve(load<N>(0), b));
    store<T, N>(0, b);
  }

  GP_INLINE void slogdet() const {
    Matrix<E, 1, 1> sign;
    Matrix<double, 1, 1> logarithm;
    tiny::slogdet(load<N>(0), sign.at[0][0], logarithm.at[0][0]);
    store<T, 1>(0, sign), store<Real, 1>(1, logarithm);
  }

  GP_INLINE void cholesky() const {
    auto a = load<N>(0);
    require(tiny::cholesky(a));
    store<T, N>(0, a);
  }

  // The compiler leaves out the work on vectors that are not stored.
  template <bool HasVectors = true> GP_INLINE void qr() const {
    constexpr int inner = K ? M : shorter;
    auto a = load<N>(0);
    const auto q = tiny::qr<inner>(a);
    if constexpr (HasVectors) store<T, M>(0, q);
    store<T, inner>(HasVectors, a);
  }
  GP_INLINE void qr_triangle() const { qr<false>(); }

  template <bool HasVectors = true> GP_INLINE void eigh() const {
    Matrix<double, 1, N> values;
    const auto vectors = tiny::eigh(load<N>(0), values.at[0]);
    store<Real, 1>(0, values);
    if constexpr (HasVectors) store<T, N>(1, vectors);
  }
  GP_INLINE void eigvalsh() const { eigh<false>(); }

  // The complex results of a real stack do not fit the board, so each thread stores its own.
  template <bool HasVectors = true> GP_INLINE void eig() const {
    const auto a = load<N>(0);
    if (int(threadIdx.x) >= own()) return;
    complex128 values[N];
    Matrix<complex128, N, N> vectors;
    if (!tiny::eig<HasVectors>(a, values, vectors)) return require(false);
    const auto put = [&](int output, int size, int place, complex128 value) {
      auto* target = static_cast<Complex<Real>*>(stacks.outputs[output]);
      target[(first() + threadIdx.x) * size + place] = astype<Complex<Real>>(value);
    };
    GP_LOOP(i, 0, N) {
      put(0, N, i, values[i]);
      GP_LOOP(j, 0, HasVectors ? N : 0) put(1, N * N, i * N + j, vectors.at[j][i]);
    }
  }
  GP_INLINE void eigvals() const { eig<false>(); }

  template <bool HasVectors = true> GP_INLINE void svd() const {
    Matrix<E, M, K ? M : shorter> u;
    Matrix<double, 1, shorter> values;
    Matrix<E, N, K ? N : shorter> v;
    tiny::svd(load<N>(0), u, values.at[0], v);
    store<Real, 1>(HasVectors, values);
    if constexpr (HasVectors) store<T, M>(0, u), store<T, K ? N : shorter>(2, adjoint(v));
  }
  GP_INLINE void svdvals() const { svd<false>(); }
};

}  // namespace gp::tiny
