// SciPy's special functions of one or two steps, with SciPy's values at the ends of their domains.
//
// CUDA's float library flushes subnormals, so those rare cases are redone in double.
#pragma once
#include "elementary.cuh"

namespace gp {

template <class T> constexpr T root_of_half = T(0.70710678118654752440);

template <class T> GP_INLINE IfWide<T> expit(T x) {
  const T small = exp(negative(magnitude(x)));
  return divide(signbit(x) ? small : T(1), add(T(1), small));
}

// Near one half the odds are close to 1, and their logarithm would lose its digits.
template <class T> GP_INLINE IfWide<T> logit(T p) {
  const bool is_low = less(p, T(0.25));
  const T ratio = divide(is_low ? p : fma(T(2), p, T(-1)), subtract(T(1), p));
  const T low = log(ratio), high = log1p(ratio);
  return is_low ? low : high;
}

template <class T> GP_INLINE IfWide<T> xlogy(T x, T y) {
  const T product = multiply(x, log(y));
  return is_zero(x) && !isnan(y) ? T(0) : product;
}
template <class T> GP_INLINE IfWide<T> xlog1py(T x, T y) {
  const T product = multiply(x, log1p(y));
  return is_zero(x) && !isnan(y) ? T(0) : product;
}

template <class T> GP_INLINE IfWide<T> entr(T x) {
  const T product = multiply(negative(x), log(x));
  return is_zero(x) ? T(0) : less(x, T(0)) ? negative(infinity<T>()) : product;
}

template <class T> GP_OUTLINE T extreme_rel_entr(T x, T y) {
  if (isnan(x) || isnan(y)) return not_a_number<T>();
  if (less(T(0), x) && less(T(0), y)) return multiply(x, subtract(log(x), log(y)));
  return infinity<T>();
}
template <class T> GP_INLINE IfWide<T> rel_entr(T x, T y) {
  if (is_zero(x) && less_equal(T(0), y)) return 0;
  const T ratio = divide(x, y);
  constexpr T least = is_same<T, float> ? 0x1p-126 : 0x1p-1022;
  if (!(less(least, ratio) && isfinite(ratio)) || signbit(x)) return extreme_rel_entr(x, y);
  const T near = log1p(divide(subtract(x, y), y)), far = log(ratio);
  return multiply(x, less(T(0.5), ratio) && less(ratio, T(2)) ? near : far);
}

GP_OUTLINE double erfc(double x) { return ::erfc(x); }
GP_INLINE float erfc(float x) {
  return x > 9.0f && x < 10.2f ? to_float(erfc(to_double(x))) : ::erfcf(x);
}

GP_OUTLINE double ndtr(double x) { return ::normcdf(x); }
GP_INLINE float ndtr(float x) {
  return x < -12.9f && x > -14.3f ? to_float(ndtr(to_double(x))) : ::normcdff(x);
}

GP_INLINE float scaled_erfc(float x) { return ::erfcxf(x); }
GP_INLINE double scaled_erfc(double x) { return ::erfcx(x); }
template <class T> GP_OUTLINE IfWide<T> log_ndtr(T x) {
  if (!less(x, T(-1))) return log1p(negative(ndtr(negative(x))));
  return fma(T(-0.5) * x, x, log(T(0.5) * scaled_erfc(-root_of_half<T> * x)));
}

GP_OUTLINE double erfinv(double x) { return ::erfinv(x); }
GP_INLINE float erfinv(float x) {
  const float general = ::erfinvf(x);
  return less(magnitude(x), 0x1p-30f) ? multiply(x, 0x1.c5bf8ap-1f) : general;  // sqrt(pi) / 2
}

GP_OUTLINE double ndtri(double p) {
  return p < 0 ? not_a_number<double>() : p == 0.5 ? 0.0 : ::normcdfinv(p);
}
GP_INLINE float ndtri(float p) {
  // The library's float version is itself a call.
  if (less(p, 0x1p-120f)) return to_float(ndtri(to_double(p)));
  return add(::normcdfinvf(p), 0.0f);
}

GP_OUTLINE double gammaln(double x) { return isinf(x) ? x : ::lgamma(x); }
// Between the negative integers the function crosses zero, where float has no digits left.
GP_OUTLINE float gammaln(float x) {
  return less(x, smallest_normal) ? to_float(gammaln(to_double(x))) : ::lgammaf(x);
}

}  // namespace gp
