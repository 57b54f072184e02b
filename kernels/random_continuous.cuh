// Continuous samples that are drawn by rejection. Each attempt takes the Philox block at the
// element's position, under the next key. A NaN parameter is accepted at once.
#pragma once
#include "random.cuh"

namespace gp {

// Marsaglia and Tsang, "A simple method for generating gamma variables" (2000), for shape >= 1.
// With t = x / sqrt(9 d), their bound is 3 d times the remainder of log1p(t) after three terms.
// In that form it does not cancel for a large shape, and the remainder's own bound is a squeeze.
GP_OUTLINE double gamma_sample(uint64 key, uint64 draw, uint64 position, double shape) {
  const double d = shape - 1.0 / 3, c = 1 / (3 * ::sqrt(d));
#pragma unroll 1
  for (;; ++key) {
    const RandomBlock block = philox(key, draw, position);
    const uint64 angle = block.high >> 32;
    const double x = normal_of<double>(block.low, angle << 21 | (angle & 1), false);
    const double u = (double(uint32(block.high)) + 0.5) * 0x1p-32, t = c * x, root = 1 + t;
    const bool is_unsure = (1 - u) * ::fmin(root, 1.0) <= x * x * t * t * (1.0 / 12);
    if (!is_unsure ||
        (root > 0 && ::log(u) < 3 * (d * (::log1p(t) - t * (1 - t * (0.5 - t * (1.0 / 3)))))))
      return d * (root * root * root);
  }
}

// Best and Fisher, "Efficient simulation of the von Mises distribution" (1979), around 0.
// It works with the tangent of half the angle, which keeps its digits for any concentration.
GP_OUTLINE double von_mises_sample(uint64 key, uint64 draw, uint64 position, double kappa) {
  const double least = 0.5 + 0.25 / (::sqrt(0.25 + kappa * kappa) + kappa);
  const double width = ::sqrt(0.5 * least / (0.5 * least + kappa));
#pragma unroll 1
  for (;; ++key) {
    const RandomBlock block = philox(key, draw, position);
    const double x = (open_fraction(block.low) - 0.5) * 1.5707963267948966, square = x * x;
    const double sine = x * circle_series<1>(square), cosine = circle_series<0>(square);
    const double t = width * (2 * sine * cosine / ((cosine - sine) * (cosine + sine)));
    const double c = least + 2 * (kappa * t * t / (1 + t * t)), u = open_fraction(block.high);
    if (!(u > c * (2 - c)) || u <= c * ::exp(1 - c)) return 2 * ::atan(t);
  }
}

}  // namespace gp
