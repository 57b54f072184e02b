// Direct convolution. A block computes a tile of results, from samples that it keeps in shared memory.
//
// If the tiles are few, the taps are split into parts too, and a second kernel adds the parts' sums.
#pragma once
#include "arithmetic.cuh"

namespace gp {

template <class T> GP_INLINE IfIntegral<T> fma(T a, T b, T c) { return add(multiply(a, b), c); }
template <class T> GP_INLINE Complex<T> fma(Complex<T> a, Complex<T> b, Complex<T> c) {
  return {fma(a.re, b.re, fma(negative(a.im), b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

// A thread has `Run` adjacent results, so each sample that it reads serves several of them.
template <class T, int Threads, int Run, int Chunk> struct Convolution {
  static_assert(Run % 2, "an odd stride keeps the threads of a warp in different banks");
  static constexpr int tile = Threads * Run, group = sizeof(T) > 4 ? 8 : 16;

  alignas(16) T weights[Chunk];  // Some of the taps, in reverse.
  T samples[tile + Chunk];

  // Adds the products with `count` weights. Only the samples from `low` up to `high` exist. The
  // others cannot count as zeros, since a tap may be infinite.
  GP_INLINE void add_products(T (&totals)[Run], int count, int low, int high) const {
    const int first = threadIdx.x * Run;
    T sums[Run] = {};
    int k = 0;
    if (low <= first && first + Run + count - 1 <= high) {
#pragma unroll 1
      for (; k + group <= count; k += group) {
#pragma unroll
        for (int g = 0; g < group; ++g) {
#pragma unroll
          for (int r = 0; r < Run; ++r) sums[r] = fma(samples[first + k + g + r], weights[k + g], sums[r]);
        }
      }
    }
#pragma unroll 1
    for (; k < count; ++k) {
#pragma unroll
      for (int r = 0; r < Run; ++r) {
        const int place = first + k + r;
        if (uint32(place - low) < uint32(high - low)) sums[r] = fma(samples[place], weights[k], sums[r]);
      }
    }
#pragma unroll
    for (int r = 0; r < Run; ++r) totals[r] = add(totals[r], sums[r]);
  }

  // The first result's window starts `before` places ahead of the signal. Each part of the taps
  // writes a row of `count` results.
  GP_INLINE void run(const T* signal, const T* taps, T* results, int64 length, int64 tap_count,
                     int64 before, int64 count, int64 part_length) {
    const int thread = threadIdx.x;
    const int64 first = int64(blockIdx.x) * tile, origin = first - before;
    const int own = least(count - first, tile);
    const int64 begin = most(blockIdx.y * part_length, 1 - origin - own);
    const int64 end = least(least((blockIdx.y + 1) * part_length, tap_count), length - origin);
    T totals[Run] = {};
    for (int64 k = begin; k < end; k += Chunk) {
      const int chunk = least(end - k, Chunk);
      const int low = most(-origin - k, 0), high = least(length - origin - k, own + chunk - 1);
      if (thread < chunk) weights[thread] = taps[tap_count - 1 - k - thread];
      T loaded[Run + 1] = {};  // All the loads start before any is awaited.
#pragma unroll
      for (int r = 0; r <= Run; ++r) {
        const int place = thread + r * Threads;
        if (low <= place && place < high) loaded[r] = signal[origin + k + place];
      }
#pragma unroll
      for (int r = 0; r <= Run; ++r) {
        if (thread + r * Threads < tile + Chunk) samples[thread + r * Threads] = loaded[r];
      }
      __syncthreads();
      if (thread * Run < own) add_products(totals, chunk, low, high);
      __syncthreads();
    }
    // The results pass through shared memory, so that adjacent threads store adjacent ones.
#pragma unroll
    for (int r = 0; r < Run; ++r) samples[thread * Run + r] = totals[r];
    __syncthreads();
    T* row = results + blockIdx.y * count + first;
#pragma unroll
    for (int r = 0; r < Run; ++r) {
      if (thread + r * Threads < own) row[thread + r * Threads] = samples[thread + r * Threads];
    }
  }

  // Adds the parts' rows, for a warp's width of results. Each warp takes some of the rows.
  GP_INLINE void merge(const T* rows, T* results, int64 count, int64 parts) {
    constexpr int warp = 32;
    const int thread = threadIdx.x;
    const int64 place = int64(blockIdx.x) * warp + thread % warp;
    T total = {};
    if (place < count) {
#pragma unroll 8
      for (int64 part = thread / warp; part < parts; part += Threads / warp) {
        total = add(total, rows[part * count + place]);
      }
    }
    samples[thread] = total;
    __syncthreads();
    if (thread >= warp || place >= count) return;
    for (int other = thread + warp; other < Threads; other += warp) total = add(total, samples[other]);
    results[place] = total;
  }

  static_assert(Chunk <= Threads, "a thread loads one weight");
  static GP_INLINE int64 least(int64 a, int64 b) { return a < b ? a : b; }
  static GP_INLINE int64 most(int64 a, int64 b) { return a < b ? b : a; }
};

}  // namespace gp
