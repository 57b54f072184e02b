// NumPy's operations on divisors, bits and exponents, whose results are exact or rounded once.
#pragma once
#include "arithmetic.cuh"

namespace gp {

template <class T> GP_INLINE IfWide<T> fmod(T a, T b) { return exact_fmod(a, b); }
template <class T> GP_INLINE IfIntegral<T> fmod(T a, T b) {
  return b == 0 || (is_signed<T> && b == T(-1)) ? T(0) : T(a % b);
}

// Unlike abs, this is right for the most negative integer too.
template <class T> GP_INLINE Wrapping<T> unsigned_magnitude(T a) {
  return signbit(a) ? Wrapping<T>(0) - Wrapping<T>(a) : Wrapping<T>(a);
}

template <class T> GP_INLINE T euclid(T a, T b) {
#pragma unroll 1
  while (b) {
    const T rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}
template <class T> GP_INLINE T gcd(T a, T b) {
  return T(euclid(unsigned_magnitude(a), unsigned_magnitude(b)));
}
template <class T> GP_INLINE T lcm(T a, T b) {
  const Wrapping<T> first = unsigned_magnitude(a), second = unsigned_magnitude(b);
  return first && second ? T(first / euclid(first, second) * second) : T(0);
}

template <class T> GP_INLINE uint8 bitwise_count(T a) {
#ifdef __CUDA_ARCH__
  return __popcll(unsigned_magnitude(a));
#else
  return __builtin_popcountll(unsigned_magnitude(a));
#endif
}

template <class T> constexpr int32 stored_digits = is_same<T, float> ? 23 : 52;
template <class T> constexpr int32 largest_exponent = is_same<T, float> ? 127 : 1023;

template <class T> GP_INLINE Bits<T> exponent_field(T x) { return bits_of(x) & bits_of(infinity<T>()); }
// A subnormal is scaled by 2^64, which makes it normal.
template <class T> GP_INLINE T made_normal(T x) { return exponent_field(x) ? x : multiply(x, T(0x1p64)); }

// x = frexp_mantissa(x) * 2^frexp_exponent(x), where the mantissa's magnitude is in [0.5, 1).
template <class T> GP_INLINE IfWide<T> frexp_mantissa(T x) {
  const T normal = made_normal(x);
  const T mantissa = from_bits<T>(bits_of(normal) ^ exponent_field(normal) ^ bits_of(T(0.5)));
  return is_zero(x) || !isfinite(x) ? x : mantissa;
}
template <class T> GP_INLINE IfWide<T, int32> frexp_exponent(T x) {
  const int32 biased = int32(exponent_field(made_normal(x)) >> stored_digits<T>);
  const int32 exponent = biased - largest_exponent<T> + 1 - (exponent_field(x) ? 0 : 64);
  return is_zero(x) || !isfinite(x) ? 0 : exponent;
}

// Scales the mantissa by two normal powers of two. The first product is exact.
template <class T> GP_INLINE IfWide<T> ldexp(T x, int64 shift) {
  constexpr int32 limit = largest_exponent<T> + stored_digits<T> + 4;
  const int32 wanted = frexp_exponent(x) + int32(clip<int64>(shift, -4096, 4096));
  const int32 exponent = clip<int32>(wanted, -limit, limit), half = exponent / 2;
  const T first = from_bits<T>(Bits<T>(half + largest_exponent<T>) << stored_digits<T>);
  const T second = from_bits<T>(Bits<T>(exponent - half + largest_exponent<T>) << stored_digits<T>);
  return multiply(multiply(frexp_mantissa(x), first), second);
}

}  // namespace gp
