// Sums floats in fixed point, as scatter_add.cuh does, for more bins than shared memory holds.
//
// Each random access to global memory costs more than all else, so most floats make only one:
// - A total is a few 32-bit digits, each in a 64-bit limb, whose room makes carries needless.
// - Limbs of equal weight lie together. Most values reach only the highest, which stay in the cache.
// - If all the values lie close enough for exact sums, the bins share one scale.
#pragma once
#include "scatter_add.cuh"

namespace gp {

// A bin takes up to 2^30 values.
template <class T> struct Totals {
  using Fixed = FixedPoint<T>;
  static constexpr int limb_count = Fixed::words - 1;
  static constexpr int top = 32 * limb_count - (Fixed::fraction_bits + 1);

  uint64* limbs;
  // Each bin's largest exponent. With a shared scale, it only tells a sum of +0 from one of -0.
  uint32* scales;
  int64 bins;
  int shared_scale = 0, first_limb = 0;  // The limbs below the first are not in use.

  // `survey` is the largest exponent, and how far the smallest lies below that of NaN.
  GP_INLINE void choose_scale(const uint32* survey) {
    const int largest = survey[0], spread = largest - (Fixed::special - int(survey[1]));
    if (largest == Fixed::special || spread > top) return;
    shared_scale = largest ? largest : 1;
    first_limb = (top - (spread > 0 ? spread : 0)) >> 5;
  }

  GP_INLINE void mark_used(int64 bin) const { raise_to(scales + bin, 1u); }

  GP_INLINE void add(int64 bin, int limb, uint64 amount) const {
    // If the values cancel, the last addition leaves 0, whichever that is.
    if (atomicAdd(limbs + limb * bins + bin, amount) + amount == 0) mark_used(bin);
  }

  GP_INLINE double rounded(int64 bin) const {
    uint32 digits[Fixed::words];
    int64 carry = 0, any = 0;
#pragma unroll
    for (int k = 0; k < Fixed::words; ++k) {
      const int64 limb = k >= first_limb && k < limb_count ? int64(limbs[k * bins + bin]) : 0;
      any |= limb, carry += limb;
      digits[k] = uint32(carry), carry = (carry - int32(digits[k])) >> 32;
    }
    const int own = shared_scale && any ? 1 : scales[bin];
    return Fixed::template rounded<top>(digits, shared_scale && own ? shared_scale : own);
  }
};

// Visits every item with few registers, so that two blocks fit a processor. It loads one ahead, and
// rejoins each warp as `walk_part` does.
template <int Threads, class Load, class Visit>
GP_INLINE void walk_grid(int64 count, Load load, Visit visit) {
  const int step = gridDim.x * Threads;
  int64 i = blockIdx.x * Threads + threadIdx.x;
  if ((i & ~31ll) >= count) return;
  auto next = load(i < count ? i : 0);
#pragma unroll 1
  do {
    const auto item = next;
    if (i + step < count) next = load(i + step);
    if (i < count) visit(item);
    __syncwarp();
  } while (((i += step) & ~31ll) < count);
}

template <int Threads, class T>
GP_INLINE void survey_exponents(uint32* survey, uint32* shared, int64 size, const T* values) {
  using Fixed = FixedPoint<T>;
  if (threadIdx.x < 2) shared[threadIdx.x] = 0;
  __syncthreads();
  uint32 largest = 0, depth = 0;
  const int step = gridDim.x * Threads;
#pragma unroll 4
  for (int64 i = blockIdx.x * Threads + threadIdx.x; i < size; i += step) {
    const Bits<T> bits = bits_of(values[i]);
    const uint32 scale = Fixed::scale(bits), own = bits & ~sign_mask<T> ? Fixed::special - scale : 0;
    largest = scale > largest ? scale : largest, depth = own > depth ? own : depth;
  }
  raise_to(shared, largest), raise_to(shared + 1, depth);
  __syncthreads();
  if (threadIdx.x < 2) raise_to(survey + threadIdx.x, shared[threadIdx.x]);
  __syncthreads();
}

// The slots are a cache for the popular bins, with two words for each limb.
template <int Threads, class T, class Load>
GP_INLINE void add_to_totals(Totals<T> totals, Slots slots, int64 size, Load load) {
  constexpr int TagRow = 2 * Totals<T>::limb_count;
  slots.clear<Threads>(TagRow + 1);
  walk_grid<Threads>(size, load, [=](auto item) {
    const Bits<T> bits = bits_of(item.value);
    if (bits == sign_mask<T>) return;
    const int slot = slots.find(item.bin, TagRow);
    if (!bits && slot < 0) totals.mark_used(item.bin);
    const auto put = [=](auto amount, int position) {
      const Bits<T> magnitude = amount < 0 ? -amount : amount;
      uint32 digit = uint32(magnitude) << (position & 31);
      Bits<T> rest = magnitude >> 1 >> (31 - (position & 31));
#pragma unroll 1
      for (int limb = position >> 5; digit || rest; ++limb) {
        const int64 term = amount < 0 ? -int64(digit) : int64(digit);
        if (term && slot < 0) totals.add(item.bin, limb, term);
        else if (term) deposit<2>(slots.words + 2 * limb * slots.count + slot, slots.count, term, 0);
        digit = uint32(rest), rest = rest >> 1 >> 31;
      }
    };
    const int largest = totals.shared_scale ? totals.shared_scale : totals.scales[item.bin];
    FixedPoint<T>::template place<Totals<T>::top>(bits, largest, put);
  });
  __syncthreads();
  for (int slot = threadIdx.x; slot < slots.count; slot += Threads) {
    const int64 bin = slots.bin_of(slot, TagRow);
    if (bin < 0) continue;
    totals.mark_used(bin);
    for (int limb = 0; limb < Totals<T>::limb_count; ++limb) {
      const uint64 sum = slots.sum(slot, 2 * limb) + (uint64(slots.sum(slot, 2 * limb + 1)) << 32);
      if (sum) atomicAdd(totals.limbs + limb * totals.bins + bin, sum);
    }
  }
  __syncthreads();
}

// `scales` is zeros: one for each bin, and two for the survey. The limbs may hold anything.
// One block may run all the phases in one launch. More blocks need a launch for each.
template <int Threads, class T, class Load>
GP_INLINE void sum_many_floats(uint64* limbs, uint32* scales, double* sums, Slots slots, int64 size,
                               Load load, double start, int phases) {
  const int64 bins = load.bins;
  const int first = blockIdx.x * Threads + threadIdx.x, step = gridDim.x * Threads;
  if (phases & surveying) survey_exponents<Threads>(scales + bins, slots.words, size, load.values);
  if (phases == surveying) return;
  Totals<T> totals{limbs, scales, bins};
  totals.choose_scale(scales + bins);

  if (phases & scaling) {
    const int64 end = totals.limb_count * bins;
    for (int64 i = totals.first_limb * bins + first; i < end; i += step) limbs[i] = 0;
    walk_grid<Threads>(totals.shared_scale ? 0 : size, load, [=](auto item) {
      raise_to(scales + item.bin, FixedPoint<T>::scale(bits_of(item.value)));
    });
  }
  if (phases & adding) add_to_totals<Threads>(totals, slots, size, load);
  if (phases & rounding) {
    for (int64 bin = first; bin < bins; bin += step) sums[bin] = start + totals.rounded(bin);
  }
}

}  // namespace gp
