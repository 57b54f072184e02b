// Operations built from the primitives: exact, or rounded a fixed number of times.
#pragma once
#include "complex.cuh"
#include "integer.cuh"
#include "narrow.cuh"

namespace gp {

template <class T> GP_INLINE T square(T a) { return multiply(a, a); }
template <class A, class B> GP_INLINE bool not_equal(A a, B b) { return !equal(a, b); }
template <class A, class B> GP_INLINE bool greater(A a, B b) { return less(b, a); }
template <class A, class B> GP_INLINE bool greater_equal(A a, B b) { return less_equal(b, a); }

template <class T> GP_INLINE IfWide<T> sign(T a) {
  return isnan(a) ? a : is_zero(a) ? T(0) : copysign(T(1), a);
}

// NaN wins, and -0 is less than +0.
template <class T> GP_INLINE IfWide<T> maximum(T a, T b) {
  if (equal(a, b)) return from_bits<T>(bits_of(a) & bits_of(b));
  return isnan(a) || less(b, a) ? a : b;
}
template <class T> GP_INLINE IfWide<T> minimum(T a, T b) {
  if (equal(a, b)) return from_bits<T>(bits_of(a) | bits_of(b));
  return isnan(a) || less(a, b) ? a : b;
}
template <class T> GP_INLINE T clip(T x, T low, T high) { return minimum(maximum(x, low), high); }

template <class T> GP_INLINE T nextafter(T from, T to) {
  const auto value = [](T x) {
    if constexpr (is_narrow<T>) return widen(x);
    else return x;
  };
  const auto a = value(from), b = value(to);
  if (isnan(a)) return from;
  if (isnan(b) || equal(a, b)) return to;
  if (is_zero(a)) return from_bits<T>((bits_of(to) & sign_mask<T>) | 1);
  return from_bits<T>(bits_of(from) + (less(a, b) != signbit(a) ? 1 : -1));
}

GP_INLINE double exact_fmod(double a, double b) { return ::fmod(a, b); }
GP_OUTLINE float normal_fmod(float a, float b) {
  return less(magnitude(a), magnitude(b)) ? a : ::fmodf(a, b);
}
GP_INLINE float exact_fmod(float a, float b) {
  // Above this bound the operands, and so the remainder, are multiples of a normal number.
  if (!(magnitude(b) < 0x1p-100f)) return normal_fmod(a, b);
  const float lifted = multiply(b, 0x1p60f);
  return multiply(normal_fmod(multiply(normal_fmod(a, lifted), 0x1p60f), lifted), 0x1p-60f);
}

template <class T> GP_OUTLINE IfWide<T> remainder(T a, T b) {
  const T rest = exact_fmod(a, b);
  if (is_zero(rest)) return copysign(T(0), b);
  return signbit(rest) != signbit(b) ? add(rest, b) : rest;
}

// Agrees with remainder, as Python's divmod does: 2.0 // 0.2 is 9.
template <class T> GP_OUTLINE IfWide<T> floor_divide(T a, T b) {
  if (!isfinite(a) || !isfinite(b) || is_zero(b)) return divide(a, b);
  const T rest = exact_fmod(a, b);
  T quotient = divide(subtract(a, rest), b);
  if (!is_zero(rest) && signbit(rest) != signbit(b)) quotient = subtract(quotient, T(1));
  if (is_zero(quotient)) return signbit(a) != signbit(b) ? negative(T(0)) : T(0);
  const T below = floor(quotient);
  return less(T(0.5), subtract(quotient, below)) ? add(below, T(1)) : below;
}

// A value too large to scale has no digits to lose.
template <class T> GP_INLINE IfWide<T> round_to_fraction(T x, T parts) {
  const T scaled = multiply(x, parts);
  return isfinite(scaled) ? divide(round(scaled), parts) : x;
}
template <class T> GP_INLINE IfWide<T> round_to_multiple(T x, T unit) {
  const T count = round(divide(x, unit));
  return !isfinite(x) ? x : is_zero(count) ? count : multiply(count, unit);
}
template <class T> GP_INLINE Complex<T> round_to_fraction(Complex<T> z, T parts) {
  return {round_to_fraction(z.re, parts), round_to_fraction(z.im, parts)};
}
template <class T> GP_INLINE Complex<T> round_to_multiple(Complex<T> z, T unit) {
  return {round_to_multiple(z.re, unit), round_to_multiple(z.im, unit)};
}

template <class T> GP_INLINE T divide_parts(T x, T divisor) { return divide(x, divisor); }
template <class T> GP_INLINE Complex<T> divide_parts(Complex<T> z, T divisor) {
  return {divide(z.re, divisor), divide(z.im, divisor)};
}

template <class T> GP_INLINE T squared_magnitude(T x) { return square(x); }
template <class T> GP_INLINE T squared_magnitude(Complex<T> z) { return add(square(z.re), square(z.im)); }

// A radix sort would put a NaN with a sign first.
template <class T> GP_INLINE T sort_key(T x) { return isnan(x) ? not_a_number<T>() : x; }

// The power of two at or below the magnitude: 0 for subnormals, and infinity unless it is finite.
template <class T> GP_INLINE T binade(T x) { return from_bits<T>(bits_of(x) & bits_of(infinity<T>())); }
template <class T> GP_INLINE T binade(Complex<T> z) { return maximum(binade(z.re), binade(z.im)); }

template <class T> GP_INLINE T ramp(T position, T start, T step) {
  return equal(position, T{}) ? start : add(start, multiply(position, step));
}

template <class T> GP_INLINE T keep_lower(int64 diagonal, int64 limit, T x) {
  return diagonal <= limit ? x : T{};
}

}  // namespace gp
