// Discrete samples that are drawn by rejection. Each attempt takes the Philox block at the
// element's position, under the next key. The caller has checked the parameters.
//
// A count is worked out as a step from its mean's whole part, so it keeps its low bits past 2^53.
#pragma once
#include "random.cuh"

namespace gp {

// Below this mean, or up to this many items, a search from 0 is quicker than rejection.
constexpr double searched_mean = 20;
constexpr int searched_items = 32;
// A search gets this far only if rounding has left the chances' sum below its uniform sample.
constexpr int longest_search = 100;

// Inverts a distribution, given the chance of 0 and each ratio of the chances of k + 1 and k.
template <class Ratio>
GP_INLINE int64 search_count(uint64 key, uint64 draw, uint64 position, double first, Ratio ratio) {
#pragma unroll 1
  for (;; ++key) {
    double rest = open_fraction(philox(key, draw, position).low), chance = first;
#pragma unroll 1
    for (int k = 0; k < longest_search; ++k) {
      if (rest < chance) return k;
      rest -= chance;
      chance *= ratio(double(k));
    }
  }
}

// The probability exp(exponent) / sqrt(spread). Products and tests then need no logarithm.
struct Chance { double exponent, spread; };

GP_INLINE Chance both(Chance a, Chance b) { return {a.exponent + b.exponent, a.spread * b.spread}; }

GP_INLINE bool is_below_ratio(double height, Chance a, Chance b) {
  return height * height * a.spread <= ::exp(2 * (a.exponent - b.exponent)) * b.spread;
}

// The Poisson probability of k = mean + excess, in the form of Loader, "Fast and accurate
// computation of binomial probabilities" (2000), which does not cancel for a large mean.
// Binomial and hypergeometric probabilities are proportional to products of these.
GP_OUTLINE Chance poisson_chance(double k, double excess, double mean) {
  const double ratio = ::fmax(excess * quick_reciprocal(mean), 0x1p-53 - 1);
  const double exponent = excess - k * ::log1p(ratio), r = quick_reciprocal(::fmax(k, 1.0));
  if (k < 10) {
    double product = 1;
#pragma unroll 1
    for (double j = 1; j < k; ++j) product *= j * r;
    return {exponent - k, product * product};
  }
  const double s = r * r, stirling = r * (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s * (1.0 / 1680))));
  return {exponent - stirling, 6.283185307179586 * k};
}

// Hoermann, "The transformed rejection method for generating Poisson random variables" (1993).
GP_OUTLINE int64 poisson_sample(uint64 key, uint64 draw, uint64 position, double mean) {
  if (!(mean >= searched_mean)) {
    const auto ratio = [=](double k) { return mean * quick_reciprocal(k + 1); };
    return mean > 0 ? search_count(key, draw, position, ::exp(-mean), ratio) : 0;
  }
  const double whole = ::floor(mean), part = mean - whole;
  const double b = 0.931 + 2.53 * quick_sqrt(mean), a = 0.02483 * b - 0.059;
  const double sure = 0.9277 - 3.6224 * quick_reciprocal(b - 2);
  const double scale = 1.1239 + 1.1328 * quick_reciprocal(b - 3.4);
#pragma unroll 1
  for (;; ++key) {
    const RandomBlock block = philox(key, draw, position);
    const double u = open_fraction(block.low) - 0.5, v = open_fraction(block.high);
    const double edge = 0.5 - ::fabs(u), r = quick_reciprocal(edge);
    const double step = ::floor((2 * a * r + b) * u + part + 0.43), k = whole + step;
    if ((edge >= 0.07 && v <= sure) ||
        (k >= 0 && is_below_ratio(v * scale, poisson_chance(k, step - part, mean),
                                  {0, (a * r * r + b) * (a * r * r + b)})))
      return int64(whole) + int64(step);
  }
}

// Hoermann, "The generation of binomial random variates" (1993), for p <= 1/2.
GP_INLINE int64 rarer_outcomes(uint64 key, uint64 draw, uint64 position, double n, double p) {
  const double mean = n * p;
  if (!(mean >= searched_mean)) {
    const double odds = p * quick_reciprocal(1 - p);
    const auto ratio = [=](double k) { return (n - k) * odds * quick_reciprocal(k + 1); };
    return mean > 0 ? search_count(key, draw, position, ::exp(n * ::log1p(-p)), ratio) : 0;
  }
  const double whole = ::floor(mean), part = mean - whole, deviation = quick_sqrt(mean * (1 - p));
  const double b = 1.15 + 2.53 * deviation, a = 0.0248 * b - 0.0873 + 0.01 * p;
  const double sure = 0.92 - 4.2 * quick_reciprocal(b);
  const double scale = (2.83 + 5.1 * quick_reciprocal(b)) * deviation;
  const auto chance = [=](double step) {
    return both(poisson_chance(whole + step, step - part, mean),
                poisson_chance(n - whole - step, part - step, n - mean));
  };
  const Chance peak = chance(::floor(part + p));
#pragma unroll 1
  for (;; ++key) {
    const RandomBlock block = philox(key, draw, position);
    const double u = open_fraction(block.low) - 0.5, v = open_fraction(block.high);
    const double edge = 0.5 - ::fabs(u), r = quick_reciprocal(edge);
    const double step = ::floor((2 * a * r + b) * u + part + 0.5), k = whole + step;
    const double slope = a * r * r + b;
    if (k >= 0 && k <= n &&
        ((edge >= 0.07 && v <= sure) ||
         is_below_ratio(v * scale, chance(step), both(peak, {0, slope * slope}))))
      return int64(whole) + int64(step);
  }
}

GP_OUTLINE int64 binomial_sample(uint64 key, uint64 draw, uint64 position, int64 n, double p) {
  const int64 count = rarer_outcomes(key, draw, position, double(n), ::fmin(p, 1 - p));
  return p > 0.5 ? n - count : count;
}

// The items that two random subsets share, where few <= many <= total / 2. It is the ratio of
// uniforms of Stadlober, "The ratio of uniforms approach for generating discrete random variates" (1990).
GP_INLINE int64 shared_items(uint64 key, uint64 draw, uint64 position, double few, double many,
                             double total) {
  const double neither = total - few - many;
  if (few <= searched_items) {
    double first = 1;
#pragma unroll 1
    for (double j = 0; j < few; ++j) first *= (total - many - j) * quick_reciprocal(total - j);
    const auto ratio = [=](double k) {
      return (few - k) * (many - k) * quick_reciprocal((k + 1) * (neither + k + 1));
    };
    return search_count(key, draw, position, first, ratio);
  }
  const double share = many / total, mean = few * share, whole = ::floor(mean), part = mean - whole;
  const double variance = mean * (1 - share) * (total - few) / (total - 1);
  const double width = 1.7155277699214135 * quick_sqrt(variance + 0.5) + 0.8989161620588988;
  const auto chance = [=](double step) {
    const double k = whole + step, excess = step - part;
    return both(both(poisson_chance(k, excess, mean), poisson_chance(neither + k, excess, neither + mean)),
                both(poisson_chance(few - k, -excess, few - mean), poisson_chance(many - k, -excess, many - mean)));
  };
  const Chance peak = chance(::floor((few + 1) * (many + 1) / (total + 2)) - whole);
#pragma unroll 1
  for (;; ++key) {
    const RandomBlock block = philox(key, draw, position);
    const double u = open_fraction(block.low), v = open_fraction(block.high) - 0.5;
    const double step = ::floor(part + 0.5 + width * v * quick_reciprocal(u)), k = whole + step;
    if (k >= 0 && k <= few && is_below_ratio(u * u, chance(step), peak))
      return int64(whole) + int64(step);
  }
}

GP_OUTLINE int64 hypergeometric_sample(uint64 key, uint64 draw, uint64 position, int64 good,
                                       int64 bad, int64 taken) {
  const int64 total = good + bad, kind = good < bad ? good : bad;
  const int64 side = taken < total - taken ? taken : total - taken;
  int64 count = shared_items(key, draw, position, double(kind < side ? kind : side),
                             double(kind < side ? side : kind), double(total));
  if (kind < good) count = side - count;
  return side < taken ? good - count : count;
}

// Devroye, "Non-Uniform Random Variate Generation" (1986), X.6.1, cut off at 2^63 as in NumPy.
GP_OUTLINE int64 zipf_sample(uint64 key, uint64 draw, uint64 position, double a) {
  const double power = a - 1, ln2 = 0.6931471805599453;
  const double reach = ::expm1(-63 * ln2 * power), bound = ::expm1(-ln2 * power);
  if (!(power > 0)) return 1;
#pragma unroll 1
  for (;; ++key) {
    const RandomBlock block = philox(key, draw, position);
    const double k = ::floor(::exp(-::log1p(open_fraction(block.low) * reach) / power));
    if (k < 2) return 1;
    if (k < 0x1p63 && open_fraction(block.high) * k * ::expm1(-power * ::log1p(quick_reciprocal(k))) >= bound)
      return int64(k);
  }
}

}  // namespace gp
