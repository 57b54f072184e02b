// The functions of CUDA's maths library that the C library lacks, in long double.
#include <math.h>

static long double host_normcdf(long double x) { return erfcl(-x * sqrtl(0.5L)) / 2; }

static long double host_erfcx(long double x) {
  if (x < 50) return expl(x * x) * erfcl(x);
  long double sum = 1;
  for (int k = 15; k > 0; k -= 2) sum = 1 - sum * k / (2 * x * x);
  return sum / (x * sqrtl(M_PIl));
}

// The point between 0 and 40 at which the test turns true.
template <class Test> static long double host_bisect(Test is_past) {
  long double low = 1e-330L, high = 40;
  for (int k = 0; k < 80; ++k) (is_past(sqrtl(low * high)) ? high : low) = sqrtl(low * high);
  return high;
}

static long double host_erfinv(long double y) {
  const long double size = fabsl(y);
  if (!(size < 1) || size == 0) return size == 1 ? y * INFINITY : size == 0 ? y : NAN;
  const auto is_past = [=](long double x) { return size < 0.5 ? erfl(x) > size : erfcl(x) < 1 - size; };
  return copysignl(host_bisect(is_past), y);
}

static long double host_normcdfinv(long double p) {
  if (!(p > 0 && p < 0.25)) return p < 0 ? NAN : sqrtl(2) * host_erfinv(2 * p - 1);
  return -host_bisect([=](long double x) { return host_normcdf(-x) < p; });
}

#define HOST_FUNCTION(name)                                  \
  static double name(double x) { return host_##name(x); }    \
  static float name##f(float x) { return host_##name(x); }
HOST_FUNCTION(normcdf)
HOST_FUNCTION(erfcx)
HOST_FUNCTION(erfinv)
HOST_FUNCTION(normcdfinv)
