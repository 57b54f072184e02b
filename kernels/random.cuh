// Random samples. Each is a function of the generator's key, the number of the call (`draw`) and
// the element's index (`position`).
//
// Neighbouring positions share a block of Philox4x32-10, and a pair of normal samples its radius
// and angle. The compiler does that work once for an aligned pack, provided that it has no branch.
#pragma once
#include "access.cuh"
#include "ieee.cuh"

namespace gp {

struct RandomBlock { uint64 low, high; };
struct Halves { uint32 low, high; };

// In this order the two halves compile to one instruction, where a 64-bit product would take two.
GP_INLINE Halves multiply_wide(uint32 a, uint32 b) { return {a * b, multiply_high(a, b)}; }

// Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
GP_INLINE RandomBlock philox(uint64 key, uint64 draw, uint64 block) {
  uint32 a = block, b = block >> 32, c = draw, d = draw >> 32;
#pragma unroll
  for (uint32 round = 0; round < 10; ++round) {
    const Halves first = multiply_wide(a, 0xd2511f53u), second = multiply_wide(c, 0xcd9e8d57u);
    a = second.high ^ b ^ (uint32(key) + round * 0x9e3779b9u);
    c = first.high ^ d ^ (uint32(key >> 32) + round * 0xbb67ae85u);
    b = second.low;
    d = first.low;
  }
  return {uint64(b) << 32 | a, uint64(d) << 32 | c};
}

// Each block serves 2^Shift positions.
template <int Shift> GP_INLINE RandomBlock block_at(uint64 key, uint64 draw, uint64 position) {
#ifdef __CUDA_ARCH__
  // This changes no result. It keeps the optimiser from spelling the shift differently for the
  // last two of a pack of four, which would then not share their block.
  if (Shift == 1) position = position >> 32 << 32 | __byte_perm(uint32(position) | 1, 0, 0x3210);
#endif
  return philox(key, draw, position >> Shift);
}

// Likewise, each half of a block serves 2^Shift positions.
template <int Shift = 0> GP_INLINE uint64 random_word(uint64 key, uint64 draw, uint64 position) {
  const RandomBlock block = block_at<Shift + 1>(key, draw, position);
  return position >> Shift & 1 ? block.high : block.low;
}

GP_INLINE float uniform_float32(uint64 key, uint64 draw, uint64 position) {
  const uint64 word = random_word<1>(key, draw, position);
  return float(uint32(position & 1 ? word >> 32 : word) >> 8) * 0x1p-24f;
}

GP_INLINE double uniform_float64(uint64 key, uint64 draw, uint64 position) {
  return double(random_word(key, draw, position) >> 11) * 0x1p-53;
}

// A uniform sample that is neither 0 nor 1.
GP_INLINE double open_fraction(uint64 word) {
  return bit_cast<double>(word >> 12 | bits_of(1.0)) - (1 - 0x1p-53);
}

// Lemire's rejection method for unbiased integers. Each retry uses the next key.
GP_OUTLINE uint64 fair_word(uint64 key, uint64 draw, uint64 position, uint64 count) {
  const uint64 surplus = (0 - count) % count;
  uint64 word;
#pragma unroll 1
  do word = random_word(key++, draw, position);
  while (word * count < surplus);
  return word;
}

// From 0 to `largest`, inclusive.
GP_INLINE uint64 uniform_integer(uint64 key, uint64 draw, uint64 position, uint64 largest) {
  const uint64 count = largest + 1;
  uint64 word = random_word(key, draw, position);
  if (word * count < count) word = fair_word(key, draw, position, count);
  return count ? multiply_high(word, count) : word;
}

// Approximations suffice below: no operand is subnormal, and a sample's last bit may be off.
GP_INLINE float quick_reciprocal(float a) {
  float r;
  GP_PTX("rcp.approx.ftz.f32 %0, %1;", 1 / a, "=f"(r) : "f"(a));
  return r;
}

// The exact division and root have a branch, so a rough start is refined instead.
GP_INLINE double quick_reciprocal(double a) {
  double r;
  GP_PTX("rcp.approx.ftz.f64 %0, %1;", float(1 / a), "=d"(r) : "d"(a));
  const double error = fma(-a, r, 1.0);
  return fma(r, fma(error, error, error), r);
}

GP_INLINE float quick_sqrt(float a) {
  float r;
  GP_PTX("sqrt.approx.ftz.f32 %0, %1;", ::sqrtf(a), "=f"(r) : "f"(a));
  return r;
}

GP_INLINE double quick_sqrt(double a) {
  double r;
  const double positive = a + 0x1p-200;
  GP_PTX("rsqrt.approx.ftz.f64 %0, %1;", float(1 / ::sqrt(positive)), "=d"(r) : "d"(positive));
  const double root = a * r, error = fma(-root, r, 1.0);
  return fma(root, error * fma(error, 0.375, 0.5), root);
}

template <class T> constexpr int fraction_bits = is_same<T, float> ? 23 : 52;

// The Taylor series of atanh(x) / x in x * x, from the term of this power on.
template <int Power, class T> GP_INLINE T atanh_series(T square) {
  constexpr T coefficient = 1.0 / (Power + 1);
  if constexpr (Power >= (is_same<T, float> ? 8 : 18)) return coefficient;
  else return fma(atanh_series<Power + 2>(square), square, coefficient);
}

template <int N> constexpr double factorial = N * factorial<N - 1>;
template <> constexpr double factorial<0> = 1;

// Likewise, that of cos(x) from power 0, and of sin(x) / x from power 1.
template <int Power, class T> GP_INLINE T circle_series(T square) {
  constexpr T coefficient = (Power & 2 ? -1 : 1) / factorial<Power>;
  if constexpr (Power >= (is_same<T, float> ? 8 : 16)) return coefficient;
  else return fma(circle_series<Power + 2>(square), square, coefficient);
}

// -log(word / 2^64). CUDA's logarithm has branches for cases that cannot occur here.
template <class T> GP_INLINE T exponential_of(uint64 word) {
  const Bits<T> bits = bits_of(T(word | 1));
  const Bits<T> exponent = (bits - bits_of(T(0.70710678118654752))) >> fraction_bits<T>;
  const T rest = bit_cast<T>(bits - (exponent << fraction_bits<T>));  // Within sqrt(2) of 1.
  const T ratio = (1 - rest) * quick_reciprocal(1 + rest);
  const T whole = T(64 - int(exponent)) * T(0.69314718055994531);
  return fma(ratio + ratio, atanh_series<0>(ratio * ratio), whole);
}

// One of the two samples of the Box-Muller transform. The angle's fraction gives a point on a
// quarter of the circle, and two more bits mirror that quarter onto the others.
template <class T> GP_INLINE T normal_of(uint64 radius, Bits<T> angle, bool is_second) {
  constexpr Bits<T> fraction_mask = (Bits<T>(1) << fraction_bits<T>) - 1;
  const T turns = bit_cast<T>((angle & fraction_mask) | (bits_of(T(1)) + 1)) - T(1.5);
  const T x = turns * T(1.5707963267948966), square = x * x;
  const T sine = x * circle_series<1>(square), cosine = circle_series<0>(square);
  const T half = exponential_of<T>(radius), length = quick_sqrt(half + half);
  const Bits<T> sign = angle >> fraction_bits<T> << (8 * sizeof(T) - 1);
  return bit_cast<T>(bits_of(length) ^ sign) * (bool(angle & 1) == is_second ? cosine : sine);
}

// The angle takes the word's lowest 24 bits, which the radius all but ignores.
GP_INLINE float normal_float32(uint64 key, uint64 draw, uint64 position) {
  const uint64 word = random_word<1>(key, draw, position);
  return normal_of<float>(word, word, position & 1);
}

GP_INLINE double normal_float64(uint64 key, uint64 draw, uint64 position) {
  const RandomBlock block = block_at<1>(key, draw, position);
  return normal_of<double>(block.low, block.high, position & 1);
}

GP_INLINE float exponential_float32(uint64 key, uint64 draw, uint64 position) {
  return exponential_of<float>(random_word(key, draw, position));
}

GP_INLINE double exponential_float64(uint64 key, uint64 draw, uint64 position) {
  return exponential_of<double>(random_word(key, draw, position));
}

}  // namespace gp
