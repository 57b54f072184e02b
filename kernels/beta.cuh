// The regularised incomplete beta function, and the distributions that come from it.
//
// P-values need the small tail to full relative accuracy, with parameters as large as a sample.
// So x and 1 - x both come as arguments, and nothing subtracts the logarithms of gamma functions.
#pragma once
#include "special.cuh"

namespace gp {

struct Tails {
  double lower, upper;
  double density;  // x^a (1 - x)^b / B(a, b): the derivative of the lower tail by logit(x).
  GP_INLINE Tails flipped() const { return {upper, lower, density}; }
};

constexpr double two_pi = 6.283185307179586477;
constexpr double stirling_from = 15;

// The coefficient of z^-(2k + 1) in Stirling's series.
GP_INLINE double stirling_term(int k) {
  return k == 0 ? 1. / 12 : k == 1 ? -1. / 360 : k == 2 ? 1. / 1260 : k == 3 ? -1. / 1680
       : k == 4 ? 1. / 1188 : -691. / 360360;
}

// The error of Stirling's formula for lgamma(z).
GP_OUTLINE double stirling_error(double z) {
  if (z < stirling_from) return gammaln(z + 1) - (z + 0.5) * log(z) + z - 0.5 * log(two_pi);
  const double inverse = 1 / z;
  double sum = 0;
  for (int k = 5; k >= 0; --k) sum = fma(sum, inverse * inverse, stirling_term(k));
  return sum * inverse;
}

// lgamma(z + a) - lgamma(z), with every digit for small a.
GP_OUTLINE double log_rising(double z, double a) {
  double sum = 0;
#pragma unroll 1
  for (; z < stirling_from; ++z) sum -= log1p(a / z);
  const double growth = log1p(a / z);
  double power = 1 / z;
#pragma unroll 1
  for (int k = 0; k < 6; ++k, power /= z * z) {
    sum += stirling_term(k) * power * expm1(-(2 * k + 1) * growth);
  }
  return sum + (z - 0.5) * growth + a * (log(z + a) - 1);
}

// excess - count * log(total * share / count), as in Loader's binomial probabilities.
GP_OUTLINE double deviance(double count, double total, double share, double excess) {
  if (!(magnitude(excess) < 0.3 * count)) {
    const double ratio = total / count * share;
    const bool is_normal = ratio > 1e-300 && ratio < 1e300;
    return excess - count * (is_normal ? log(ratio) : log(total) + log(share) - log(count));
  }
  const double v = 0.5 * excess / (count + 0.5 * excess);
  double sum = 0;
#pragma unroll 1
  for (int k = 23; k > 1; k -= 2) sum = (sum + 1.0 / k) * v * v;
  return v * (excess - 2 * sum * count);
}

// The lower tail over the density, by the continued fraction of DiDonato and Morris (1992).
// The shortfall is a - (a + b) x. Each step is scaled so that huge parameters cannot overflow.
GP_OUTLINE double beta_fraction(double a, double b, double x, double y, double shortfall) {
  double before_top = 0, before_bottom = 1, top = 1, bottom = (1 + shortfall) * (a / (a + 1));
  double value = top / bottom;
#pragma unroll 1
  for (double n = 1; n < 1e6; ++n) {
    const double inverse = 1 / (a + (2 * n - 1)), width = n * ((b - n) * x);
    const double numerator = (a + (n - 1)) * inverse * ((a + b + (n - 1)) * x * inverse) * width;
    const double denominator =
        n + width * inverse + (a + n) / (a + (2 * n + 1)) * (1 + shortfall + n * (1 + y));
    const double next_bottom = numerator * before_bottom + denominator * bottom;
    const double scale = 1 / next_bottom, previous = value;
    value = (numerator * before_top + denominator * top) * scale;
    before_top = top * scale;
    before_bottom = bottom * scale;
    top = value;
    bottom = 1;
    if (!(magnitude(value - previous) > 3e-16 * value)) break;
  }
  return value;
}

// With a small first parameter the lower tail is near 1, and this power series gives the rest.
GP_OUTLINE double beta_upper_for_small_a(double a, double b, double x) {
  const double logarithm = a * log(x) + log_rising(b, a) - log_rising(1, a);
  double sum = 0, term = 1;
#pragma unroll 1
  for (int n = 1; n < 200 && magnitude(term) > 1e-18; ++n) {
    term *= (n - b) * x / n;
    sum += term / (a + n);
  }
  return -expm1(logarithm) - exp(logarithm) * a * sum;
}

// For positive, finite parameters, and x + y = 1.
GP_OUTLINE Tails beta_tails(double a, double b, double x, double y) {
  if (x == 0 || y == 0) return {double(y == 0), double(x == 0), 0};
  // The smaller of x and y is the exact one, and fma keeps the digits of its products.
  const double c = a + b, lost = a < b ? a - (c - b) : b - (c - a);
  const double shortfall = x < y ? fma(-c, x, a) - lost * x : fma(c, y, -b) + lost * y;
  const double exponent = deviance(a, c, x, -shortfall) + deviance(b, c, y, shortfall);
  const double spread = sqrt(::fmin(a, b) * (::fmax(a, b) / c));
  const double errors = stirling_error(c) - stirling_error(a) - stirling_error(b);
  const double density = exp(errors - exponent) * (spread / sqrt(two_pi));
  if (spread > 1e5 && exponent < 2) {  // The fraction is slow here, and the normal limit is exact.
    const double z = copysign(sqrt(2 * exponent), -shortfall);
    const double skew = density * ((b - a) / c) / (3 * spread * spread);
    return {ndtr(z) + skew, ndtr(-z) - skew, density};
  }
  const bool is_flipped = shortfall < x - y;
  const double first = is_flipped ? b : a, second = is_flipped ? a : b;
  const double point = is_flipped ? y : x, rest = is_flipped ? x : y;
  const double lower = density == 0 ? 0
      : ::fmin(density * beta_fraction(first, second, point, rest, is_flipped ? -shortfall : shortfall), 1.0);
  const bool is_near_one = first < 0.25 && lower > 0.9 && point < 0.7;
  const Tails tails = {lower, is_near_one ? beta_upper_for_small_a(first, second, point) : 1 - lower, density};
  return is_flipped ? tails.flipped() : tails;
}

GP_INLINE Tails undefined_tails() { return {not_a_number<double>(), not_a_number<double>(), 0}; }

// A parameter of zero or infinity puts all the mass at one end.
GP_OUTLINE Tails beta_distribution(double a, double b, double x) {
  if (!(a >= 0 && b >= 0 && x >= 0 && x <= 1) || (a == b && (a == 0 || isinf(a)))) return undefined_tails();
  if (a == 0 || isinf(b)) return {double(x > 0), double(x == 0), 0};
  if (b == 0 || isinf(a)) return {double(x == 1), double(x < 1), 0};
  return beta_tails(a, b, x, 1 - x);
}

// The tails at the point whose odds are these.
GP_INLINE Tails beta_tails_at_odds(double a, double b, double odds) {
  if (isinf(odds)) return {1, 0, 0};
  return beta_tails(a, b, odds / (1 + odds), 1 / (1 + odds));
}

GP_OUTLINE Tails f_distribution(double above, double below, double x) {
  if (!(above > 0 && below > 0 && x >= 0)) return undefined_tails();
  if (isinf(x)) return {1, 0, 0};
  if (isinf(above) || isinf(below)) return undefined_tails();
  return beta_tails_at_odds(above / 2, below / 2, above * (x / below));
}

// The lower tail is the probability of a smaller magnitude than t's.
GP_OUTLINE Tails student_magnitude(double freedom, double t) {
  const double df = ::fmin(freedom, 1e30), root = magnitude(t) / sqrt(df);
  if (root < 1e-100) {  // Its square could underflow, and the tail is proportional to it.
    const Tails known = beta_tails_at_odds(0.5, df / 2, 1e-200);
    return {known.lower * (root * 1e100), 1, known.density * (root * 1e100)};
  }
  if (root < 1e100) return beta_tails_at_odds(0.5, df / 2, t * t / df);
  const Tails known = beta_tails_at_odds(0.5, df / 2, 1e200);
  const double decay = library_pow(1e100 * sqrt(df) / magnitude(t), df);
  return {1 - known.upper * decay, known.upper * decay, known.density * decay};
}

GP_OUTLINE double stdtr(double df, double t) {
  if (!(df > 0) || isnan(t)) return not_a_number<double>();
  const Tails tails = student_magnitude(df, t);
  return t < 0 ? tails.upper / 2 : 0.5 + tails.lower / 2;
}

// The positive t at which the tails have these values, if `density` is by log(t). Both tails are
// log-concave in log(t), so Newton's method converges from any start where neither underflows.
template <class TailsAt> GP_INLINE double invert(TailsAt tails_at, double t, double lower, double upper) {
  constexpr double least = 0x1p-1022, most = 0x1p1023;
  if (lower == 0 || upper == 0) return lower == 0 ? 0 : infinity<double>();
  double known = t;
#pragma unroll 1
  for (int round = 0; round < 400; ++round) {
    const Tails tails = tails_at(t);
    const double tail = lower < upper ? tails.lower : tails.upper;
    if (tail < 1e-307 || tails.density == 0) {
      t = sqrt(t) * sqrt(known);
      continue;
    }
    const double miss = log(::fmin(lower, upper) / tail);
    const double step = (lower < upper ? miss : -miss) * (tail / tails.density);
    if (t == least && step < 0) return 0;
    if (t == most && step > 0) return infinity<double>();
    known = t;
    t = clip(t * exp(clip(step, -700.0, 700.0)), least, most);
    if (magnitude(miss) < 1e-9 || t == known) break;
  }
  return t;
}

GP_OUTLINE double beta_odds_at(double a, double b, double p) {
  if (!(a > 0 && b > 0 && isfinite(a + b) && p >= 0 && p <= 1)) return not_a_number<double>();
  const auto tails_at = [=](double odds) { return beta_tails_at_odds(a, b, odds); };
  return invert(tails_at, a / b, p, 1 - p);
}

GP_OUTLINE double stdtrit(double df, double p) {
  if (!(df > 0 && p >= 0 && p <= 1)) return not_a_number<double>();
  const double outside = 2 * ::fmin(p, 1 - p);
  const auto tails_at = [=](double t) {
    const Tails tails = student_magnitude(df, t);
    return Tails{tails.lower, tails.upper, 2 * tails.density};
  };
  return copysign(invert(tails_at, -ndtri(outside / 2), 1 - outside, outside), p - 0.5);
}

GP_INLINE double betaincinv(double a, double b, double p) {
  const double odds = beta_odds_at(a, b, p);
  return isinf(odds) ? 1 : odds / (1 + odds);
}
GP_INLINE double fdtri(double m, double n, double p) { return beta_odds_at(m / 2, n / 2, p) * (n / m); }
GP_INLINE double betainc(double a, double b, double x) { return beta_distribution(a, b, x).lower; }
GP_INLINE double betaincc(double a, double b, double x) { return beta_distribution(a, b, x).upper; }
GP_INLINE double fdtr(double m, double n, double x) { return f_distribution(m, n, x).lower; }
GP_INLINE double fdtrc(double m, double n, double x) { return f_distribution(m, n, x).upper; }

#define GP_IN_DOUBLE(name)                                                                        \
  template <class... Rest> GP_INLINE float name(float first, Rest... rest) {                      \
    return to_float(name(to_double(first), to_double(rest)...));                                  \
  }
GP_IN_DOUBLE(betainc)
GP_IN_DOUBLE(betaincc)
GP_IN_DOUBLE(betaincinv)
GP_IN_DOUBLE(fdtr)
GP_IN_DOUBLE(fdtrc)
GP_IN_DOUBLE(fdtri)
GP_IN_DOUBLE(stdtr)
GP_IN_DOUBLE(stdtrit)

}  // namespace gp
