// Operations on tables: memory that a kernel reaches at offsets which it computes.
#pragma once
#include "complex.cuh"
#include "integer.cuh"

namespace gp {

// Turns an index into an offset. One out of range sets `fault` and gives 0, which is safe to read.
template <class T> GP_INLINE int64 locate(BoolByte* fault, T index, int64 extent, int64 stride) {
  const int64 place = signbit(index) ? int64(index) + extent : int64(index);
  if (uint64(place) < uint64(extent)) return place * stride;
  *fault = true;
  return 0;
}

template <class T, class Offset> GP_INLINE T gather(const T* table, Offset offset) {
  return table[offset];
}

template <class T, class Offset>
GP_INLINE bool scatter(T* table, Offset offset, T value, bool is_wanted) {
  if (is_wanted) table[offset] = value;
  return is_wanted;
}

// NumPy's order: NaN comes last, and complex numbers go by their real parts first.
template <class T> GP_INLINE bool sorts_before(T a, T b) {
  return less(a, b) || (isnan(b) && !isnan(a));
}
template <class T> GP_INLINE bool sorts_before(Complex<T> a, Complex<T> b) {
  const int a_nans = 2 * isnan(a.re) + isnan(a.im), b_nans = 2 * isnan(b.re) + isnan(b.im);
  if (a_nans != b_nans) return a_nans < b_nans;
  return less(a.re, b.re) || (!less(b.re, a.re) && less(a.im, b.im));
}

// Binary search. `Stored` and `T` differ only for bool, which is stored as a byte.
template <bool PastEquals, class Stored, class T>
GP_INLINE int64 bisect(const Stored* sorted, int64 count, T value) {
  int64 low = 0;
#pragma unroll 1
  while (low < count) {
    const int64 middle = (low + count) >> 1;
    const T there = sorted[middle];
    if (PastEquals ? !sorts_before(value, there) : sorts_before(there, value)) low = middle + 1;
    else count = middle;
  }
  return low;
}
template <class Stored, class T>
GP_INLINE int64 search_left(const Stored* sorted, int64 count, T value) {
  return bisect<false>(sorted, count, value);
}
template <class Stored, class T>
GP_INLINE int64 search_right(const Stored* sorted, int64 count, T value) {
  return bisect<true>(sorted, count, value);
}

}  // namespace gp
