// astype between every pair of dtypes, and the operations that only move or test values.
#pragma once
#include "narrow.cuh"

namespace gp {

// Truncates and saturates; NaN gives 0. A flushed subnormal gives the same answer.
template <class To, class From> GP_INLINE To to_integer(From x) {
  if (x != x) return 0;
  if (x <= From(lowest<To>)) return lowest<To>;
  if (x >= From(highest<To>)) return highest<To>;
  return To(x);
}

template <class To, class From> GP_INLINE To astype(From x) {
  if constexpr (is_same<To, From>) {
    return x;
  } else if constexpr (is_narrow<From>) {
    return astype<To>(widen(x));
  } else if constexpr (is_same<To, bool>) {
    if constexpr (is_complex<From>) return !is_zero(x.re) || !is_zero(x.im);
    else if constexpr (is_wide<From>) return !is_zero(x);
    else return x != 0;
  } else if constexpr (is_complex<To>) {
    using Part = decltype(To::re);
    if constexpr (is_complex<From>) return {astype<Part>(x.re), astype<Part>(x.im)};
    else return {astype<Part>(x), Part(0)};
  } else if constexpr (is_narrow<To>) {
    if constexpr (is_same<From, double>) return narrow<To>(to_odd_float(x));
    else if constexpr (is_same<From, float> || sizeof(From) <= 2) return narrow<To>(float(x));
    else return astype<To>(to_odd_double(x));
  } else if constexpr (is_integral<From>) {
    return To(x);
  } else if constexpr (is_same<To, double>) {
    return to_double(x);
  } else if constexpr (is_same<To, float>) {
    return to_float(x);
  } else {
    return to_integer<To>(x);
  }
}

template <class T> GP_INLINE bool logical_not(T x) { return !astype<bool>(x); }

template <class T> GP_INLINE T copy(T x) { return x; }
template <class T> GP_INLINE T positive(T x) { return x; }
template <class T> GP_INLINE T where(bool condition, T a, T b) { return condition ? a : b; }

}  // namespace gp
