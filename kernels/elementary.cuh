// Real elementary functions.
//
// CUDA's float library flushes subnormals under CuPy's -ftz=true. Each float function below
// either cannot be affected, or handles the subnormal range itself. The unary ones do so without
// a branch, so zeros and subnormals cost nothing extra.
#pragma once
#include "arithmetic.cuh"

namespace gp {

constexpr float smallest_normal = 0x1p-126f;
// Adding this rounds a float to an integer, which then stands in the low bits.
constexpr float integer_anchor = 0x1.8p23f;

GP_INLINE bool is_tiny(float x) { return magnitude(x) < smallest_normal; }  // Zero or subnormal.
GP_INLINE bool is_subnormal(float x) { return is_tiny(x) && !is_zero(x); }

#define GP_LIBRARY(name, float_expression)                      \
  GP_INLINE float name(float x) { return float_expression; }    \
  GP_INLINE double name(double x) { return ::name(x); }

// The function is evaluated first, so that the choice compiles to a select.
GP_INLINE float unless_tiny(float x, float result) { return is_tiny(x) ? x : result; }
#define GP_LINEAR_AT_ZERO(name) GP_LIBRARY(name, unless_tiny(x, ::name##f(x)))

GP_LINEAR_AT_ZERO(asin)
GP_LINEAR_AT_ZERO(asinh)
GP_LINEAR_AT_ZERO(atan)
GP_LINEAR_AT_ZERO(atanh)
GP_LINEAR_AT_ZERO(expm1)
GP_LINEAR_AT_ZERO(log1p)
GP_LINEAR_AT_ZERO(sinh)
GP_LINEAR_AT_ZERO(tanh)
GP_LIBRARY(acos, ::acosf(x))
GP_LIBRARY(acosh, ::acoshf(x))
GP_LIBRARY(cosh, ::coshf(x))

GP_INLINE float erf_float(float x) {
  const float general = ::erff(x);
  return is_tiny(x) ? multiply(x, 0x1.20dd76p0f) : general;  // 2 / sqrt(pi)
}
GP_LIBRARY(erf, erf_float(x))

GP_INLINE float lifted(float x) { return is_tiny(x) ? multiply(x, 0x1p24f) : x; }
GP_INLINE float lowered(float x, float logarithm, float log_of_lift) {
  return is_tiny(x) ? logarithm - log_of_lift : logarithm;
}
// The double versions test for zero on the high word as a float, which flushes too: they would
// take a tiny negative number for zero.
#define GP_LOGARITHM(name, library, log_of_lift)                                             \
  GP_INLINE float name(float x) { return lowered(x, ::library##f(lifted(x)), log_of_lift); } \
  GP_INLINE double name(double x) { return ::library(x < 0 ? -1.0 : x); }
GP_LOGARITHM(log, log, 16.635532333f)
GP_LOGARITHM(library_log2, log2, 24.0f)
GP_LOGARITHM(library_log10, log10, 7.224719896f)

// The library gives log2(8.0) just below 3, and programs take the floor of such results.
template <class T> GP_INLINE IfWide<T> log2(T x) {
  const Bits<T> bits = bits_of(x);
  const bool is_power = !(bits & ~bits_of(infinity<T>())) || !(bits & (bits - 1));
  const T general = library_log2(x);
  return is_power ? round(general) : general;
}

// Whether x is the nearest double to 10^exponent. Powers are exact up to 10^22.
GP_OUTLINE bool is_power_of_ten(double x, int exponent) {
  double power = 1;
#pragma unroll 1
  for (int k = exponent < 0 ? -exponent : exponent; k > 0; --k) power *= 10;
  return x == (exponent < 0 ? 1 / power : power);
}
GP_INLINE double log10(double x) {
  const double general = library_log10(x), whole = round(general);
  const bool is_near = general != whole && magnitude(general - whole) < 1e-14;
  return is_near && magnitude(whole) <= 22 && is_power_of_ten(x, int(whole)) ? whole : general;
}
GP_INLINE float log10(float x) { return library_log10(x); }

// exp(x) = 2^fraction * 2^whole. Only the last product can be subnormal, and it does not flush.
GP_INLINE float exp_float(float x) {
  constexpr float log2e_high = 0x1.715476p0f, log2e_low = 0x1.4ae0c0p-26f;
  const float anchored = ::fminf(::fmaxf(x * log2e_high, -126.0f), 127.0f) + integer_anchor;
  const float a = fma(x, log2e_low, fma(x, log2e_high, integer_anchor - anchored));
  float r;
  GP_PTX("ex2.approx.ftz.f32 %0, %1;", ::exp2f(a), "=f"(r) : "f"(a));
  return multiply(r, bit_cast<float>((bits_of(anchored) << 23) + 0x3f800000u));
}
GP_LIBRARY(exp, exp_float(x))

GP_INLINE float real_exp2(float x) {
  const bool is_low = x < -126.0f;
  const float power = ::exp2f(is_low ? x + 64.0f : x);
  return is_low ? multiply(power, 0x1p-64f) : power;
}
GP_INLINE double real_exp2(double x) { return ::exp2(x); }

GP_INLINE float library_cbrt(float x) { return ::cbrtf(x); }
GP_INLINE double library_cbrt(double x) { return ::cbrt(x); }

// One step of Newton's method makes the roots of perfect cubes exact. Small input is scaled up
// first, so that the step's residual is not subnormal.
template <class T> GP_INLINE IfWide<T> cbrt(T x) {
  const bool is_small = less(magnitude(x), T(0x1p-30));
  const T cube = is_small ? multiply(x, T(0x1p120)) : x;
  const T root = library_cbrt(cube), squared = square(root);
  const T excess = fma(fma(root, root, negative(squared)), root, fma(squared, root, negative(cube)));
  const T refined = subtract(root, divide(excess, multiply(T(3), squared)));
  return is_zero(x) || !isfinite(x) ? x : is_small ? multiply(refined, T(0x1p-40)) : refined;
}

GP_INLINE float rsqrt(float a) {
  float r;
  GP_PTX("rsqrt.approx.f32 %0, %1;", 1 / ::sqrtf(a), "=f"(r) : "f"(a));
  return r;
}
GP_INLINE double rsqrt(double a) {
#ifdef __CUDA_ARCH__
  return ::rsqrt(a);
#else
  return 1 / ::sqrt(a);
#endif
}

// The hardware routines leave their fast path for zero and negative input, so they never get any.
GP_INLINE float positive_sqrt(float a) {
  float r;
  GP_PTX("sqrt.rn.f32 %0, %1;", ::sqrtf(a), "=f"(r) : "f"(a));
  return r;
}
GP_INLINE double positive_sqrt(double a) {
  double r;
  GP_PTX("sqrt.rn.f64 %0, %1;", ::sqrt(a), "=d"(r) : "d"(a));
  return r;
}
template <class T> GP_INLINE IfWide<T> sqrt(T x) {
  const bool is_positive = less(T(0), x);
  const T root = positive_sqrt(is_positive ? x : T(1));
  return is_positive ? root : is_zero(x) ? x : not_a_number<T>();
}

// CUDA's hypot can exceed |a| when b is negligible, and so overflow.
template <class T> GP_INLINE IfWide<T> hypot(T a, T b) {
  constexpr T safe = is_same<T, float> ? 0x1p50 : 0x1p500;
  constexpr T down = is_same<T, float> ? 0x1p-70 : 0x1p-600, up = is_same<T, float> ? 0x1p90 : 0x1p600;
  const bool a_leads = less(magnitude(b), magnitude(a));
  const T large = magnitude(a_leads ? a : b), small = a_leads ? b : a;
  const T scale = large > safe ? down : large < 1 / safe ? up : 1;
  const T unscale = large > safe ? 1 / down : large < 1 / safe ? 1 / up : 1;
  const T x = multiply(large, scale), y = multiply(small, scale);
  const T length = multiply(sqrt(fma(x, x, multiply(y, y))), unscale);
  return isinf(a) || isinf(b) ? infinity<T>() : length;
}

// sin(x + QuarterTurns * pi/2). The library inlines its long reduction for huge arguments into
// every element of a pack, which is slow to compile and to run; here it is one shared call.
template <uint32 QuarterTurns> GP_OUTLINE float huge_sine(float x) {
  if constexpr (QuarterTurns) return ::cosf(x);
  else return ::sinf(x);
}
template <uint32 QuarterTurns> GP_INLINE float sine(float x) {
  const float anchored = fma(x, 0x1.45f306p-1f, integer_anchor);
  const float turns = anchored - integer_anchor;
  // Three pieces of pi/2. All are positive, which keeps the sign of a zero.
  float r = fma(turns, -0x1.921fb4p0f, x);
  r = fma(turns, -0x1.4442d0p-24f, r);
  r = fma(turns, -0x1.846988p-48f, r);
  // Minimax polynomials on [-pi/4, pi/4].
  const float s = r * r;
  const float odd = fma(fma(s, -0x1.991ae0p-13f, 0x1.1106c4p-7f), s, -0x1.555544p-3f);
  const float even = fma(fma(fma(s, 0x1.99dc7ap-16f, -0x1.6c0c10p-10f), s, 0x1.55554ap-5f), s, -0.5f);
  const uint32 quadrant = bits_of(anchored) + QuarterTurns;
  float result = quadrant & 1 ? fma(even, s, 1.0f) : fma(fma(r, s, 0.0f), odd, r);
  if (quadrant & 2) result = multiply(result, -1.0f);
  if (magnitude(x) > 0x1p16f) result = huge_sine<QuarterTurns>(x);
  return result;
}
GP_LIBRARY(sin, sine<0>(x))
GP_LIBRARY(cos, sine<1>(x))

GP_OUTLINE float library_tan(float x) { return ::tanf(x); }
GP_LIBRARY(tan, unless_tiny(x, library_tan(x)))

// The binary functions redo the rare subnormal cases in double.
GP_OUTLINE double atan2(double y, double x) { return ::atan2(y, x); }
GP_OUTLINE float atan2(float y, float x) {
  const float angle = ::atan2f(y, x);
  if (is_subnormal(y) || is_subnormal(x) || (is_tiny(angle) && !is_zero(y))) {
    return to_float(atan2(to_double(y), to_double(x)));
  }
  return angle;
}

GP_OUTLINE double library_pow(double x, double y) { return ::pow(x, y); }

// The library misses exact results, even that of pow(37.0, 1.0). Whole exponents therefore
// multiply, with each product held as the sum of two doubles.
GP_OUTLINE double general_pow(double x, double y) {
  if (y == 0.5 && x > 0) return positive_sqrt(x);
  if (y != round(y) || y == 0 || magnitude(y) >= 1024) return library_pow(x, y);
  const int count = int(magnitude(y));
  double high = 1, low = 0;
  const auto multiply_by = [&](double by_high, double by_low) {
    const double product = high * by_high;
    const double error = fma(high, by_high, -product) + fma(high, by_low, low * by_high);
    high = product + error;
    low = error - (high - product);
  };
#pragma unroll 1
  for (int bit = 512; bit; bit >>= 1) {
    if (2 * bit <= count) multiply_by(high, low);
    if (count & bit) multiply_by(x, 0);
  }
  if (!(isfinite(high) && magnitude(high) > 0x1p-960)) return library_pow(x, y);
  const double inverse = 1 / high;
  return y > 0 ? high : fma(fma(-high, inverse, 1.0) - low * inverse, inverse, inverse);
}
GP_OUTLINE float general_pow(float x, float y) {
  if (y == 0.5f && x > 0) return sqrt(x);
  const float power = ::powf(x, y);
  if (is_subnormal(x) || is_subnormal(y) || (is_tiny(power) && !is_zero(x))) {
    return to_float(library_pow(to_double(x), to_double(y)));
  }
  return power;
}
template <class T> GP_INLINE IfWide<T> pow(T x, T y) {
  const T squared = square(x);
  if (y == 2) return squared;
  if (y == 3) return multiply(squared, x);
  if (y == 4) return square(squared);
  if (y == 1) return x;  // Common in the derivative of a square.
  return general_pow(x, y);
}

template <class T> GP_INLINE T logaddexp(T a, T b) {
  if (equal(a, b)) return add(a, T(0.693147180559945309417));  // Covers equal infinities.
  return add(maximum(a, b), log1p(exp(negative(magnitude(subtract(a, b))))));
}

}  // namespace gp
