// Sums floats for each bin in fixed point, so that the order of the additions changes no bit.
//
// A first pass finds the largest exponent in each bin. A second adds each value to a wide integer
// whose top lies just above that exponent. The sum is exact, and is rounded once, while a bin's
// values lie within a factor of 2^100. Of a smaller value, only the bits below that are lost.
#pragma once
#include "binning.cuh"

namespace gp {

// A bin's record in global memory is its largest exponent, and then its total. It fills a sector.
constexpr int record_words = 8;
enum Phase { scaling = 1, adding = 2, rounding = 4 };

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

  static GP_INLINE void add(uint32* total, int stride, Bits<T> bits, int largest) {
    constexpr Bits<T> one = Bits<T>(1) << fraction_bits;
    const int own = exponent(bits);
    const bool is_negative = bits & sign_mask<T>;
    Signed amount = Signed((bits & (one - 1)) | (own ? one : 0));
    int position = top - (largest - (own ? own : 1));
    if (largest == special) {
      // Words 0 and 1 count +inf, and words 2 and 3 count -inf. A NaN counts as both.
      if (own != special) return;
      if (amount != Signed(one)) deposit<words>(total, stride, 1, is_negative ? 0 : 64);
      deposit<words>(total, stride, 1, is_negative ? 64 : 0);
      return;
    }
    if (position < 0) amount = -position > fraction_bits ? 0 : amount >> -position, position = 0;
    if (amount) deposit<words>(total, stride, is_negative ? -amount : amount, position);
  }

  static GP_INLINE double power_of_two(int n) { return bit_cast<double>(uint64(n + 1023) << 52); }

  static GP_INLINE double rounded(const uint32* record) {
    const int largest = record[0];
    const uint32* total = record + 1;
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
    int power = largest - special / 2 - fraction_bits - top;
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

// One block may run all the phases in one launch. More blocks need a launch for each.
template <int Threads, class T, class Load>
GP_INLINE void sum_floats(uint32* records, double* sums, Slots slots, int64 size, Load load,
                          double start, int phases) {
  using Fixed = FixedPoint<T>;
  constexpr int Words = Fixed::words;
  // Unless the slots are a cache, the row after the totals holds the largest exponents.
  uint32* const exponents = slots.words + Words * slots.count;

  if (phases & scaling) {
    const int used = slots.is_cache() ? 0 : slots.count;
    for (int slot = threadIdx.x; slot < used; slot += Threads) exponents[slot] = 0;
    __syncthreads();
    walk_part<Threads>(size, blockIdx.x, gridDim.x, load, [=](auto item) {
      const uint32 scale = Fixed::scale(bits_of(item.value));
      if (slots.is_cache()) raise_to(records + item.bin * record_words, scale);
      else raise_to(exponents + slots.own(item.bin), scale);
    });
    __syncthreads();
    for (int slot = threadIdx.x; slot < used; slot += Threads) {
      raise_to(records + (slot >> slots.copy_bits) * record_words, exponents[slot]);
    }
  }

  if (phases & adding) {
    slots.clear<Threads>(Words + 1);
    for (int slot = threadIdx.x; slot < slots.count && !slots.is_cache(); slot += Threads) {
      exponents[slot] = records[(slot >> slots.copy_bits) * record_words];
    }
    __syncthreads();
    if (slots.is_cache()) {
      walk_part<Threads>(size, blockIdx.x, gridDim.x, load, [=](auto item) {
        uint32* const record = records + item.bin * record_words;
        const int slot = slots.find(item.bin, Words), largest = record[0];
        if (slot >= 0) Fixed::add(slots.words + slot, slots.count, bits_of(item.value), largest);
        else Fixed::add(record + 1, 1, bits_of(item.value), largest);
      });
    } else {
      walk_part<Threads>(size, blockIdx.x, gridDim.x, load, [=](auto item) {
        const int slot = slots.own(item.bin);
        Fixed::add(slots.words + slot, slots.count, bits_of(item.value), exponents[slot]);
      });
    }
    __syncthreads();
    for (int group = threadIdx.x; group < slots.groups(); group += Threads) {
      for (int word = 0; word < Words; ++word) {
        const int64 digit = slots.sum(group, word);
        if (!digit) continue;
        deposit<Words>(records + slots.bin_of(group, Words) * record_words + 1, 1, digit, 32 * word);
      }
    }
    __syncthreads();
  }

  if (phases & rounding) {
    const int64 threads = int64(gridDim.x) * Threads;
    for (int64 bin = int64(blockIdx.x) * Threads + threadIdx.x; bin < load.bins; bin += threads) {
      sums[bin] = start + Fixed::rounded(records + bin * record_words);
    }
  }
}

}  // namespace gp
