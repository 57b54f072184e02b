// Conversions between float and the 16- and 8-bit floats. They round to nearest even.
#pragma once
#include "ieee.cuh"

namespace gp {

template <class B, int E, int F, bool HasInfinity>
GP_INLINE float widen(Narrow<B, E, F, HasInfinity> x) {
  if constexpr (E == 8) return bit_cast<float>(uint32(x.bits) << 16);
#ifdef __CUDA_ARCH__
  if constexpr (E == 5) {  // float8_e5m2 is the high byte of a float16.
    float r;
    asm("cvt.f32.f16 %0, %1;" : "=f"(r) : "h"(uint16(x.bits << (10 - F))));
    return r;
  }
#endif
  constexpr uint32 all_ones = (1u << (E + F)) - 1;
  constexpr uint32 first_special = HasInfinity ? all_ones >> F << F : all_ones;
  constexpr uint32 bias = (1u << (E - 1)) - 1;
  const uint32 field = x.bits & all_ones;
  const uint32 aligned = field << (23 - F);
  // One multiplication changes the bias and normalises subnormals.
  const uint32 finite =
      bits_of(multiply(bit_cast<float>(aligned), bit_cast<float>((254 - bias) << 23)));
  const uint32 sign = uint32(x.bits) >> (E + F) << 31;
  return from_bits<float>(sign | (field < first_special ? finite : aligned | 0x7f800000u));
}

template <class B, int E, int F, bool HasInfinity>
GP_INLINE void narrow_into(Narrow<B, E, F, HasInfinity>& out, float x) {
#ifdef __CUDA_ARCH__
  if constexpr (F == 10) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(out.bits) : "f"(x));
    return;
  }
#if __CUDA_ARCH__ >= 800
  if constexpr (E == 8) {
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(out.bits) : "f"(x));
    return;
  }
#endif
#endif
  constexpr int dropped = 23 - F;
  constexpr uint32 all_ones = (1u << (E + F)) - 1;
  constexpr uint32 overflow = HasInfinity ? all_ones >> F << F : all_ones;
  constexpr uint32 rebias = (128u - (1u << (E - 1))) << 23;
  constexpr uint32 smallest_normal = rebias + (1u << 23);
  const uint32 size = bits_of(x) & 0x7fffffffu;

  uint32 field = (size - rebias + (1u << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
  if (field > overflow) field = overflow;
  if (size < smallest_normal) {
    // Adding this anchor rounds to the spacing of the narrow float's subnormals.
    constexpr uint32 anchor = smallest_normal + (uint32(dropped) << 23);
    field = bits_of(add(bit_cast<float>(size), bit_cast<float>(anchor))) - anchor;
  }
  if (size > 0x7f800000u) field = all_ones;
  out.bits = B(field | bits_of(x) >> 31 << (E + F));
}

template <class T> GP_INLINE T narrow(float x) {
  T out;
  narrow_into(out, x);
  return out;
}

// Rounding to odd on the way to a narrow float avoids the error of rounding twice.
GP_INLINE float to_odd_float(double x) {
  const float nearest = to_float(x);
  const double back = to_double(nearest);
  if (!(back < x || back > x)) return nearest;
  return from_bits<float>((bits_of(nearest) - (::fabs(back) > ::fabs(x))) | 1);
}

template <class T> GP_INLINE double to_odd_double(T x) {
  if constexpr (sizeof(T) == 8) {
    if (::fabs(double(x)) >= 0x1p53 && (x & 0x7ff)) x = (x & ~T(0x7ff)) | 0x800;
  }
  return double(x);
}

template <class B, int E, int F, bool I> GP_INLINE bool isnan(Narrow<B, E, F, I> x) { return isnan(widen(x)); }
template <class B, int E, int F, bool I> GP_INLINE bool isinf(Narrow<B, E, F, I> x) { return isinf(widen(x)); }
template <class B, int E, int F, bool I> GP_INLINE bool isfinite(Narrow<B, E, F, I> x) { return isfinite(widen(x)); }

}  // namespace gp
