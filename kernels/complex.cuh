// Complex arithmetic, computed in the operands' own precision.
#pragma once
#include "ieee.cuh"

namespace gp {

template <class T> GP_INLINE Complex<T> add(Complex<T> a, Complex<T> b) {
  return {add(a.re, b.re), add(a.im, b.im)};
}
template <class T> GP_INLINE Complex<T> subtract(Complex<T> a, Complex<T> b) {
  return {subtract(a.re, b.re), subtract(a.im, b.im)};
}
template <class T> GP_INLINE Complex<T> multiply(Complex<T> a, Complex<T> b) {
  return {subtract(multiply(a.re, b.re), multiply(a.im, b.im)),
          add(multiply(a.re, b.im), multiply(a.im, b.re))};
}

// Smith's method, which NumPy uses too, so that both devices agree on infinities and zeros.
template <class T> GP_INLINE Complex<T> divide(Complex<T> a, Complex<T> b) {
  if (is_zero(b.re) && is_zero(b.im)) return {divide(a.re, T(0)), divide(a.im, T(0))};
  const bool real_leads = less_equal(magnitude(b.im), magnitude(b.re));
  const T large = real_leads ? b.re : b.im, small = real_leads ? b.im : b.re;
  const T ratio = divide(small, large);
  const T scale = reciprocal(add(large, multiply(small, ratio)));
  const T re_share = multiply(a.re, ratio), im_share = multiply(a.im, ratio);
  return {multiply(real_leads ? add(a.re, im_share) : add(re_share, a.im), scale),
          multiply(real_leads ? subtract(a.im, re_share) : subtract(im_share, a.re), scale)};
}
template <class T> GP_INLINE Complex<T> reciprocal(Complex<T> z) { return divide(Complex<T>{1, 0}, z); }

template <class T> GP_INLINE Complex<T> negative(Complex<T> z) { return {negative(z.re), negative(z.im)}; }
template <class T> GP_INLINE Complex<T> round(Complex<T> z) { return {round(z.re), round(z.im)}; }
template <class T> GP_INLINE Complex<T> conj(Complex<T> z) { return {z.re, negative(z.im)}; }
template <class T> GP_INLINE T conj(T x) { return x; }

template <class T> GP_INLINE bool equal(Complex<T> a, Complex<T> b) {
  return equal(a.re, b.re) && equal(a.im, b.im);
}
template <class T> GP_INLINE bool isnan(Complex<T> z) { return isnan(z.re) || isnan(z.im); }
template <class T> GP_INLINE bool isinf(Complex<T> z) { return isinf(z.re) || isinf(z.im); }
template <class T> GP_INLINE bool isfinite(Complex<T> z) { return isfinite(z.re) && isfinite(z.im); }

// NumPy's order: by real parts, and then by imaginary parts. A NaN in any part compares false.
template <class T> GP_INLINE bool less(Complex<T> a, Complex<T> b) {
  return equal(a.re, b.re) ? less(a.im, b.im) : less(a.re, b.re) && !isnan(a.im) && !isnan(b.im);
}
template <class T> GP_INLINE bool less_equal(Complex<T> a, Complex<T> b) {
  return less(a, b) || equal(a, b);
}
template <class T> GP_INLINE Complex<T> maximum(Complex<T> a, Complex<T> b) {
  return isnan(a) || less_equal(b, a) ? a : b;
}
template <class T> GP_INLINE Complex<T> minimum(Complex<T> a, Complex<T> b) {
  return isnan(a) || less_equal(a, b) ? a : b;
}

}  // namespace gp
