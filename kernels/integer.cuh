// Integer and bool operations, with NumPy's wrapping and its answers for undefined cases.
#pragma once
#include "base.cuh"

namespace gp {

// Unsigned arithmetic wraps where signed overflow would be undefined.
template <class T> using Wrapping = typename BitsOfSize<sizeof(T) == 8 ? 8 : 4>::type;

template <class T> GP_INLINE IfIntegral<T> add(T a, T b) { return T(Wrapping<T>(a) + Wrapping<T>(b)); }
template <class T> GP_INLINE IfIntegral<T> subtract(T a, T b) { return T(Wrapping<T>(a) - Wrapping<T>(b)); }
template <class T> GP_INLINE IfIntegral<T> multiply(T a, T b) { return T(Wrapping<T>(a) * Wrapping<T>(b)); }
template <class T> GP_INLINE IfIntegral<T> negative(T a) { return subtract(T(0), a); }
template <class T> GP_INLINE IfIntegral<T, bool> signbit(T a) {
  if constexpr (is_signed<T>) return a < 0;
  else return false;
}
template <class T> GP_INLINE IfIntegral<T> abs(T a) { return signbit(a) ? negative(a) : a; }
template <class T> GP_INLINE IfIntegral<T> sign(T a) { return signbit(a) ? T(-1) : T(a != 0); }

template <class T> GP_INLINE IfIntegral<T> floor(T a) { return a; }
template <class T> GP_INLINE IfIntegral<T> ceil(T a) { return a; }
template <class T> GP_INLINE IfIntegral<T> trunc(T a) { return a; }
template <class T> GP_INLINE IfIntegral<T> round(T a) { return a; }
template <class T> GP_INLINE IfIntegral<T, bool> isnan(T) { return false; }
template <class T> GP_INLINE IfIntegral<T, bool> isinf(T) { return false; }
template <class T> GP_INLINE IfIntegral<T, bool> isfinite(T) { return true; }

template <class T> GP_INLINE IfIntegral<T, bool> equal(T a, T b) { return a == b; }
template <class T> GP_INLINE IfIntegral<T, bool> less(T a, T b) { return a < b; }
template <class T> GP_INLINE IfIntegral<T, bool> less_equal(T a, T b) { return a <= b; }

// No dtype holds both int64 and uint64, so this pair compares by value.
GP_INLINE bool equal(int64 a, uint64 b) { return a >= 0 && uint64(a) == b; }
GP_INLINE bool equal(uint64 a, int64 b) { return equal(b, a); }
GP_INLINE bool less(int64 a, uint64 b) { return a < 0 || uint64(a) < b; }
GP_INLINE bool less(uint64 a, int64 b) { return b >= 0 && a < uint64(b); }
GP_INLINE bool less_equal(int64 a, uint64 b) { return !less(b, a); }
GP_INLINE bool less_equal(uint64 a, int64 b) { return !less(b, a); }

template <class T> GP_INLINE IfIntegral<T> maximum(T a, T b) { return a < b ? b : a; }
template <class T> GP_INLINE IfIntegral<T> minimum(T a, T b) { return b < a ? b : a; }

template <class T> GP_INLINE IfIntegral<T> floor_divide(T a, T b) {
  if (b == 0) return 0;
  if (is_signed<T> && b == T(-1)) return negative(a);
  return T(a / b - (a % b != 0 && signbit(a) != signbit(b)));
}

template <class T> GP_INLINE IfIntegral<T> remainder(T a, T b) {
  if (b == 0 || (is_signed<T> && b == T(-1))) return 0;
  const T rest = a % b;
  return rest != 0 && signbit(rest) != signbit(b) ? T(rest + b) : rest;
}

// The caller has refused negative exponents.
template <class T> GP_INLINE IfIntegral<T> pow(T base, T exponent) {
  T result = 1;
#pragma unroll 1
  for (Wrapping<T> rest = exponent; rest; rest >>= 1) {
    if (rest & 1) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}

// To the nearest multiple of an even unit, ties to the even multiple.
template <class T> GP_INLINE IfIntegral<T> round_to_multiple(T a, uint64 unit) {
  const uint64 size = signbit(a) ? 0 - uint64(a) : uint64(a);
  const uint64 count = size / unit, rest = size % unit;
  const uint64 rounded = (count + (rest + (count & 1) > unit / 2)) * unit;
  return T(signbit(a) ? 0 - rounded : rounded);
}

template <class T> GP_INLINE T bitwise_and(T a, T b) { return a & b; }
template <class T> GP_INLINE T bitwise_or(T a, T b) { return a | b; }
template <class T> GP_INLINE T bitwise_xor(T a, T b) { return a ^ b; }
template <class T> GP_INLINE T bitwise_invert(T a) { return ~a; }
GP_INLINE bool bitwise_invert(bool a) { return !a; }

template <class T> GP_INLINE T bitwise_left_shift(T a, T b) {
  return Wrapping<T>(b) < 8 * sizeof(T) ? T(Wrapping<T>(a) << b) : T(0);
}
template <class T> GP_INLINE T bitwise_right_shift(T a, T b) {
  return Wrapping<T>(b) < 8 * sizeof(T) ? T(a >> b) : T(signbit(a) ? -1 : 0);
}

GP_INLINE bool logical_and(bool a, bool b) { return a && b; }
GP_INLINE bool logical_or(bool a, bool b) { return a || b; }
GP_INLINE bool logical_xor(bool a, bool b) { return a != b; }

}  // namespace gp
