// Sums floats for each bin in fixed point, so that the order of the additions changes no bit.
//
// A first pass finds the largest exponent in each bin. A second adds each value to a wide integer
// whose top lies just above that exponent. The sum is exact, and is rounded once, while a bin's
// values lie within a factor of 2^100. Of a smaller value, only the bits below that are lost.
// The kernel here keeps every bin in shared memory. Those of scatter_add_many.cuh and
// scatter_add_bands.cuh take more bins.
#pragma once
#include "binning.cuh"

namespace gp {

// A bin's record in global memory is its largest exponent, and then its total. It fills a sector.
constexpr int record_words = 8;
enum Phase { scaling = 1, adding = 2, rounding = 4, surveying = 8 };

template <int Bytes> struct SignedOfSize { using type = int32; };
template <> struct SignedOfSize<8> { using type = int64; };

template <class T> struct FixedPoint {
  static constexpr int fraction_bits = is_same<T, float> ? 23 : 52;
  static constexpr int special = is_same<T, float> ? 255 : 2047;  // The exponent of NaN and inf.
  static constexpr int words = is_same<T, float> ? 5 : 6;
  // Where the last bit of a value with the largest exponent goes. It leaves room for 2^35 of them.
  static constexpr int top = 32 * words - 36 - (fraction_bits + 1);
  using Signed = typename SignedOfSize<sizeof(T)>::type;

  static GP_INLINE int exponent(Bits<T> bits) { return int(bits >> fraction_bits) & special; }

  // Only -0 gives 0, so that a bin of nothing else is known to sum to -0.
  static GP_INLINE uint32 scale(Bits<T> bits) {
    return bits == sign_mask<T> ? 0 : exponent(bits) ? exponent(bits) : 1;
  }

  // Gives the value to `put` as an integer and its position, which is `Top` for the largest.
  template <int Top, class Put> static GP_INLINE void place(Bits<T> bits, int largest, Put put) {
    constexpr Bits<T> one = Bits<T>(1) << fraction_bits;
    const int own = exponent(bits);
    const bool is_negative = bits & sign_mask<T>;
    Signed amount = Signed((bits & (one - 1)) | (own ? one : 0));
    int position = Top - (largest - (own ? own : 1));
    if (largest == special) {
      // Words 0 and 1 count +inf, and words 2 and 3 count -inf. A NaN counts as both.
      if (own != special) return;
      if (amount != Signed(one)) put(Signed(1), is_negative ? 0 : 64);
      put(Signed(1), is_negative ? 64 : 0);
      return;
    }
    if (position < 0) amount = -position > fraction_bits ? 0 : amount >> -position, position = 0;
    if (amount) put(is_negative ? -amount : amount, position);
  }

  static GP_INLINE double power_of_two(int n) { return bit_cast<double>(uint64(n + 1023) << 52); }

  template <int Top> static GP_INLINE double rounded(const uint32* total, int largest) {
    if (!largest) return bit_cast<double>(sign_mask<double>);
    if (largest == special) {
      const bool has_above = total[0] | total[1], has_below = total[2] | total[3];
      if (has_above && has_below) return not_a_number<double>();
      return has_above ? infinity<double>() : -infinity<double>();
    }
    // The highest digit that is not 0 has the total's sign. These are the magnitude's plain words.
    uint32 digits[words];
    bool is_negative = false;
#pragma unroll
    for (int k = 0; k < words; ++k) is_negative = total[k] ? int32(total[k]) < 0 : is_negative;
    int64 carry = 0;
#pragma unroll
    for (int k = 0; k < words; ++k) {
      carry += is_negative ? -int64(int32(total[k])) : int64(int32(total[k]));
      digits[k] = uint32(carry), carry >>= 32;
    }
    // Its leading 64 bits round as it does, if their last is set for any bit that was dropped.
    uint64 lead = 0;
    uint32 dropped = 0;
    int power = largest - special / 2 - fraction_bits - Top;
#pragma unroll
    for (int k = words - 1; k >= 0; --k) {
      const int room = lead >> 32 ? __clzll(lead) : 32;
      lead = lead << room | uint64(digits[k]) >> (32 - room);
      dropped |= uint32(uint64(digits[k]) << room);
      power += 32 - room;
    }
    const double size = double(lead | (dropped != 0)) * power_of_two(power / 2);
    return (is_negative ? -size : size) * power_of_two(power - power / 2);
  }
};

// In these two passes over a part of the items, the row after the totals has the largest exponents.
template <int Threads, class T, class Load>
GP_INLINE void scale_slots(Slots slots, int64 size, int part, int parts, Load load) {
  uint32* const exponents = slots.words + FixedPoint<T>::words * slots.count;
  walk_part<Threads>(size, part, parts, load, [=](auto item) {
    raise_to(exponents + slots.own(item.bin), FixedPoint<T>::scale(bits_of(item.value)));
  });
  __syncthreads();
}

template <int Threads, class T, class Load>
GP_INLINE void add_to_slots(Slots slots, int64 size, int part, int parts, Load load) {
  using Fixed = FixedPoint<T>;
  const uint32* const exponents = slots.words + Fixed::words * slots.count;
  walk_part<Threads>(size, part, parts, load, [=](auto item) {
    const int slot = slots.own(item.bin);
    const auto put = [=](auto amount, int position) {
      deposit<Fixed::words>(slots.words + slot, slots.count, amount, position);
    };
    Fixed::template place<Fixed::top>(bits_of(item.value), exponents[slot], put);
  });
  __syncthreads();
}

// One block may run all the phases in one launch. More blocks need a launch for each.
template <int Threads, class T, class Load>
GP_INLINE void sum_floats(uint32* records, double* sums, Slots slots, int64 size, Load load,
                          double start, int phases) {
  using Fixed = FixedPoint<T>;
  constexpr int Words = Fixed::words;
  uint32* const exponents = slots.words + Words * slots.count;

  if (phases & scaling) {
    for (int slot = threadIdx.x; slot < slots.count; slot += Threads) exponents[slot] = 0;
    __syncthreads();
    scale_slots<Threads, T>(slots, size, blockIdx.x, gridDim.x, load);
    for (int slot = threadIdx.x; slot < slots.count; slot += Threads) {
      raise_to(records + (slot >> slots.copy_bits) * record_words, exponents[slot]);
    }
  }

  if (phases & adding) {
    slots.clear<Threads>(Words);
    for (int slot = threadIdx.x; slot < slots.count; slot += Threads) {
      exponents[slot] = records[(slot >> slots.copy_bits) * record_words];
    }
    __syncthreads();
    add_to_slots<Threads, T>(slots, size, blockIdx.x, gridDim.x, load);
    for (int group = threadIdx.x; group < slots.groups(); group += Threads) {
      for (int word = 0; word < Words; ++word) {
        const int64 digit = slots.sum(group, word);
        if (digit) deposit<Words>(records + group * record_words + 1, 1, digit, 32 * word);
      }
    }
    __syncthreads();
  }

  if (phases & rounding) {
    const int64 threads = int64(gridDim.x) * Threads;
    for (int64 bin = int64(blockIdx.x) * Threads + threadIdx.x; bin < load.bins; bin += threads) {
      const uint32* const record = records + bin * record_words;
      sums[bin] = start + Fixed::template rounded<Fixed::top>(record + 1, record[0]);
    }
  }
}

}  // namespace gp
