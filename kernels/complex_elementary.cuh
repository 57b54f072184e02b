// Complex elementary functions. complex64 computes in complex128 and rounds once.
// The inverse functions and tanh use the formulas of W. Kahan, "Branch Cuts for Complex
// Elementary Functions" (1987), which respect the sign of zero on the cuts.
#pragma once
#include "cast.cuh"
#include "elementary.cuh"

namespace gp {

constexpr double ln2 = 0.693147180559945309417, half_pi = 1.57079632679489661923;

// Mirrors in the diagonal. For an odd function f, swap(f(swap(z))) is -i f(iz).
GP_INLINE complex128 swap(complex128 z) { return {z.im, z.re}; }
GP_INLINE complex128 scaled(complex128 z, double factor) { return {z.re * factor, z.im * factor}; }
GP_INLINE double larger_part(complex128 z) { return ::fmax(::fabs(z.re), ::fabs(z.im)); }

template <class T> GP_INLINE T abs(Complex<T> z) { return hypot(z.re, z.im); }

// (cos angle, sin angle)
GP_OUTLINE complex128 cis(double angle) {
  complex128 z;
  ::sincos(angle, &z.im, &z.re);
  return z;
}

// z * exp(x) * factor for large x, where exp(x) alone could overflow and z * factor underflow.
GP_INLINE complex128 times_large_exp(complex128 z, double x, double factor) {
  if (x > 1400) {
    z = scaled(z, 0x1.d945df4f8ec8ep1009);  // exp(700)
    x -= 700;
  }
  const double root = ::exp(x / 2);
  return scaled(scaled(z, root), root * factor);
}

// offset + re^2 + im^2, accurate even where the terms cancel.
GP_INLINE double offset_norm(double offset, complex128 z) {
  double sum = offset, error = 0;
  const double parts[] = {z.re, z.im};
  for (const double part : parts) {
    const double term = part * part, next = sum + term, taken = next - sum;
    error += (sum - (next - taken)) + (term - taken) + ::fma(part, part, -term);
    sum = next;
  }
  return sum + error;
}

GP_OUTLINE double log_abs(complex128 z) {
  const double size = larger_part(z);
  if (size > 0.5 && size < 2) return ::log1p(offset_norm(-1, z)) / 2;
  const int shift = size > 0x1p1000 ? -1 : size < 0x1p-1000 ? 60 : 0;
  return ::log(abs(scaled(z, ::ldexp(1.0, shift)))) - shift * ln2;
}

GP_OUTLINE complex128 sign(complex128 z) {
  if (isnan(z)) return {not_a_number<double>(), not_a_number<double>()};
  if (isinf(z.re) && isinf(z.im)) return {not_a_number<double>(), not_a_number<double>()};
  if (isinf(z.re)) return {copysign(1.0, z.re), 0};
  if (isinf(z.im)) return {0, copysign(1.0, z.im)};
  const double size = larger_part(z);
  if (size == 0) return {0, 0};
  z = scaled(z, size > 0x1p1000 ? 0.5 : size < 0x1p-1000 ? 0x1p60 : 1);
  const double length = abs(z);
  return {z.re / length, z.im / length};
}

GP_OUTLINE complex128 sqrt(complex128 z) {
  if (isinf(z.im)) return {infinity<double>(), z.im};
  const double size = larger_part(z);
  if (z.re == 0 && z.im == 0) return {0, z.im};
  const double lift = size > 0x1p1000 ? 0.5 : size < 0x1p-1000 ? 0x1p60 : 1;
  const complex128 w = scaled(z, lift * lift);
  const double large = ::sqrt((::fabs(w.re) + abs(w)) / 2) / lift;
  const double small = ::fabs(z.im) / (2 * large);
  if (z.re >= 0) return {large, copysign(small, z.im)};
  return {small, copysign(large, z.im)};
}
GP_INLINE complex128 rsqrt(complex128 z) { return reciprocal(sqrt(z)); }

GP_OUTLINE complex128 exp(complex128 z) {
  if (isinf(z.re) && !isfinite(z.im)) {
    if (z.re < 0) return {0, z.im < 0 ? -0.0 : 0.0};
    return {z.re, not_a_number<double>()};
  }
  if (z.im == 0) return {::exp(z.re), z.im};
  return z.re > 700 ? times_large_exp(cis(z.im), z.re, 1) : scaled(cis(z.im), ::exp(z.re));
}

GP_OUTLINE complex128 expm1(complex128 z) {
  if (!isfinite(z) || z.re > 700) return subtract(exp(z), complex128{1, 0});
  const complex128 turn = cis(z.im);
  const double half_sine = cis(z.im / 2).im;
  // Adding zero makes expm1(-0 + 0j) positive.
  return {::expm1(z.re) * turn.re - 2 * half_sine * half_sine + 0.0, ::exp(z.re) * turn.im};
}

GP_INLINE complex128 log(complex128 z) { return {log_abs(z), atan2(z.im, z.re)}; }
GP_INLINE complex128 log2(complex128 z) { return scaled(log(z), 1.44269504088896340736); }
GP_INLINE complex128 log10(complex128 z) { return scaled(log(z), 0.434294481903251827651); }

GP_OUTLINE complex128 log1p(complex128 z) {
  const complex128 w = log(complex128{1 + z.re, z.im});
  if (!(z.re > -0.5 && larger_part(z) < 2)) return w;
  return {::log1p(offset_norm(2 * z.re, z)) / 2, w.im};
}

GP_OUTLINE complex128 cosh(complex128 z) {
  if (z.im == 0) return {::cosh(z.re), signbit(z.re) && !isnan(z.re) ? -z.im : z.im};
  if (!isfinite(z.im) && z.re == 0) return {not_a_number<double>(), 0};
  if (!isfinite(z.im) && isinf(z.re)) return {infinity<double>(), not_a_number<double>()};
  const complex128 turn = cis(z.im);
  if (::fabs(z.re) > 700) {
    return times_large_exp({turn.re, turn.im * copysign(1.0, z.re)}, ::fabs(z.re), 0.5);
  }
  return {::cosh(z.re) * turn.re, ::sinh(z.re) * turn.im};
}

GP_OUTLINE complex128 sinh(complex128 z) {
  if (z.im == 0) return {::sinh(z.re), z.im};
  if (!isfinite(z.im) && z.re == 0) return {z.re, not_a_number<double>()};
  if (!isfinite(z.im) && isinf(z.re)) return {infinity<double>(), not_a_number<double>()};
  const complex128 turn = cis(z.im);
  if (::fabs(z.re) > 700) {
    return times_large_exp({turn.re * copysign(1.0, z.re), turn.im}, ::fabs(z.re), 0.5);
  }
  return {::sinh(z.re) * turn.re, ::cosh(z.re) * turn.im};
}

GP_OUTLINE complex128 tanh(complex128 z) {
  if (isinf(z.re)) return {copysign(1.0, z.re), copysign(0.0, z.im)};
  if (z.im == 0) return {::tanh(z.re), z.im};
  if (!isfinite(z.im)) return {z.re == 0 ? z.re : not_a_number<double>(), not_a_number<double>()};
  const complex128 turn = cis(z.im);
  if (::fabs(z.re) > 22) {
    return {copysign(1.0, z.re), 4 * turn.re * turn.im * ::exp(-2 * ::fabs(z.re))};
  }
  const double s = ::sinh(z.re), denominator = ::fma(s, s, turn.re * turn.re);
  return {s * ::sqrt(::fma(s, s, 1.0)) / denominator, turn.re * turn.im / denominator};
}

GP_INLINE complex128 cos(complex128 z) { return cosh(complex128{-z.im, z.re}); }
GP_INLINE complex128 sin(complex128 z) { return swap(sinh(swap(z))); }
GP_INLINE complex128 tan(complex128 z) { return swap(tanh(swap(z))); }

// asin and acos share their imaginary part, up to its sign.
template <bool Cosine> GP_OUTLINE complex128 inverse_sine(complex128 z) {
  double angle, height;
  if (larger_part(z) > 0x1p30) {
    angle = Cosine ? atan2(::fabs(z.im), z.re) : atan2(z.re, ::fabs(z.im));
    height = log_abs(z) + ln2;
  } else if (z.re == 0 && isnan(z.im)) {
    angle = Cosine ? half_pi : z.re;
    height = z.im;
  } else {
    const double y = ::fabs(z.im);
    const complex128 a = sqrt(complex128{1 - z.re, y}), b = sqrt(complex128{1 + z.re, y});
    angle = Cosine ? 2 * atan2(a.re, b.re) : atan2(z.re, ::fma(a.re, b.re, a.im * b.im));
    height = ::asinh(::fma(a.re, b.im, a.im * b.re));
  }
  return {angle, copysign(height, Cosine ? negative(z.im) : z.im)};
}
GP_INLINE complex128 asin(complex128 z) { return inverse_sine<false>(z); }
GP_INLINE complex128 acos(complex128 z) { return inverse_sine<true>(z); }
GP_INLINE complex128 asinh(complex128 z) { return swap(asin(swap(z))); }
GP_INLINE complex128 acosh(complex128 z) {
  const complex128 w = acos(z);
  return {::fabs(w.im), copysign(w.re, z.im)};
}

GP_OUTLINE complex128 atanh(complex128 z) {
  const double x = ::fabs(z.re), y = ::fabs(z.im);
  complex128 w;
  if (isinf(z) || (x == 0 && isnan(y))) {
    w = {0, isnan(y) ? y : half_pi};
  } else if (larger_part(z) > 0x1p60 && !isnan(z)) {
    const double half_length = abs(scaled(z, 0.5));
    w = {x / 4 / half_length / half_length, half_pi};
  } else {
    w.re = x == 1 && y < 0x1p-60 ? (ln2 - ::log(y)) / 2
                                 : ::log1p(4 * x / ::fma(1 - x, 1 - x, y * y)) / 4;
    w.im = atan2(2 * y, 0 - offset_norm(-1, z)) / 2;
  }
  return {copysign(w.re, z.re), copysign(w.im, z.im)};
}
GP_INLINE complex128 atan(complex128 z) { return swap(atanh(swap(z))); }

// Small whole exponents multiply, as in NumPy, which keeps 1j ** 2 exact.
GP_OUTLINE complex128 pow(complex128 z, complex128 w) {
  if (w.re == 0 && w.im == 0) return {1, 0};
  if (z.re == 0 && z.im == 0) {
    return w.re > 0 ? complex128{0, 0} : complex128{not_a_number<double>(), not_a_number<double>()};
  }
  if (w.im != 0 || w.re != ::rint(w.re) || ::fabs(w.re) >= 100) {
    const complex128 general = exp(multiply(w, log(z)));
    return general.re == 0 && general.im == 0 ? complex128{0, 0} : general;
  }
  if (w.re == 1) return z;
  if (w.re == 2) return square(z);
  if (w.re == 3) return multiply(z, square(z));
  complex128 power = {1, 0};
  for (int rest = int(::fabs(w.re)); rest; rest >>= 1, z = square(z)) {
    if (rest & 1) power = multiply(power, z);
  }
  return w.re < 0 ? reciprocal(power) : power;
}
GP_INLINE complex64 pow(complex64 z, complex64 w) {
  return astype<complex64>(pow(astype<complex128>(z), astype<complex128>(w)));
}

#define GP_VIA_COMPLEX128(name) \
  GP_INLINE complex64 name(complex64 z) { return astype<complex64>(name(astype<complex128>(z))); }
GP_VIA_COMPLEX128(sign) GP_VIA_COMPLEX128(sqrt) GP_VIA_COMPLEX128(rsqrt)
GP_VIA_COMPLEX128(exp) GP_VIA_COMPLEX128(expm1)
GP_VIA_COMPLEX128(log) GP_VIA_COMPLEX128(log1p) GP_VIA_COMPLEX128(log2) GP_VIA_COMPLEX128(log10)
GP_VIA_COMPLEX128(sin) GP_VIA_COMPLEX128(cos) GP_VIA_COMPLEX128(tan)
GP_VIA_COMPLEX128(sinh) GP_VIA_COMPLEX128(cosh) GP_VIA_COMPLEX128(tanh)
GP_VIA_COMPLEX128(asin) GP_VIA_COMPLEX128(acos) GP_VIA_COMPLEX128(atan)
GP_VIA_COMPLEX128(asinh) GP_VIA_COMPLEX128(acosh) GP_VIA_COMPLEX128(atanh)

}  // namespace gp
