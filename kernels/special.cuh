// SciPy's special functions that need no iteration, with SciPy's values at the ends of their domains.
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

template <class T, class... Lower> GP_INLINE T polynomial(T x, T highest, Lower... lower) {
  return ((highest = fma(highest, x, lower)), ...);
}

// With d = x - root, psi(x) = log1p(d / (root + 1)) + d / x * rest((1 - x) / (1 + x)). Both terms
// have d's sign, so nothing cancels. These interpolate rest at Chebyshev's points.
GP_INLINE float psi_rest(float u) {
  return polynomial(u,
      0x1.8bbbe6p-20f, 0x1.45e022p-18f, -0x1.4928acp-15f, 0x1.4c1cacp-14f, 0x1.ff3608p-12f,
      -0x1.09297cp-7f, -0x1.bd8ec4p-4f, 0x1.99dba0p-1f);
}
GP_INLINE double psi_rest(double u) {
  return polynomial(u,
      -0x1.7526ee3e1002fp-33, 0x1.25640b978b503p-32, 0x1.6e0f35ba6c0bep-31,
      -0x1.9fabbb3396869p-30, 0x1.0e313d1b9fd47p-32, 0x1.0208572f12ab1p-30,
      -0x1.2c7bc0683053ap-30, 0x1.8487e4a0114c7p-28, -0x1.25980df9d57cap-26,
      0x1.d908ba64fc759p-26, -0x1.5d863cbc653c3p-27, -0x1.db31b8fc69ba9p-24,
      0x1.fbcecc4c16f38p-22, -0x1.1f54ec95c720ep-20, 0x1.49158e165221ap-21, 0x1.e2b01c07a772dp-18,
      -0x1.44d269d4c0fa4p-15, 0x1.45df01e62ad69p-14, 0x1.ff1ac60715341p-12, -0x1.0926fa08d1cfdp-7,
      -0x1.bd8ec3e6f9a70p-4, 0x1.99db9f1a69ce2p-1);
}
template <class T> GP_INLINE T positive_psi(T x) {
  constexpr T root = T(0x1.762d86356be3fp0);
  constexpr T root_error = is_same<T, float> ? 0x1.ab5f2p-27 : 0x1.b86a722197829p-54;
  const T d = (x - root) - root_error, rest = psi_rest(fma(T(2), reciprocal(x + 1), T(-1)));
  const T sum = add(log1p(d * T(0.40623453916297973502)), divide(d * rest, x));
  return equal(x, infinity<T>()) ? x : sum;
}
GP_OUTLINE double negative_psi(double x) {
  constexpr double pi = 3.14159265358979323846;
  const double fraction = x - round(x);
  return fraction == 0 ? not_a_number<double>() : positive_psi(1 - x) - pi / tan(pi * fraction);
}
GP_INLINE double psi(double x) { return x < 0 ? negative_psi(x) : positive_psi(x); }
GP_INLINE float psi(float x) {
  const float general = positive_psi(x);
  return less(x, 0.0f) ? to_float(negative_psi(to_double(x))) : general;
}

}  // namespace gp
