// The IEEE 754 primitives of float and double.
//
// CuPy compiles with -ftz=true, under which C++ operators on float flush subnormals to zero.
// Inline PTX without .ftz does not, and .rn forbids contraction. Other headers therefore use
// operators on float only where a flush cannot change the answer.
#pragma once
#include "base.cuh"

#ifdef __CUDA_ARCH__
#define GP_PTX(instruction, portable, ...) asm(instruction : __VA_ARGS__)
#else
#define GP_PTX(instruction, portable, ...) r = (portable)
#endif

#define GP_UNARY(name, ptx, portable)                     \
  GP_INLINE float name(float a) {                         \
    float r;                                              \
    GP_PTX(ptx " %0, %1;", portable, "=f"(r) : "f"(a));   \
    return r;                                             \
  }                                                       \
  GP_INLINE double name(double a) { return portable; }

#define GP_BINARY(name, ptx, op)                                     \
  GP_INLINE float name(float a, float b) {                           \
    float r;                                                         \
    GP_PTX(ptx " %0, %1, %2;", a op b, "=f"(r) : "f"(a), "f"(b));    \
    return r;                                                        \
  }                                                                  \
  GP_INLINE double name(double a, double b) { return a op b; }

#define GP_COMPARISON(name, ptx, op)                                              \
  GP_INLINE bool name(float a, float b) {                                         \
    uint32 r;                                                                     \
    GP_PTX("{ .reg .pred p; setp." ptx ".f32 p, %1, %2; selp.u32 %0, 1, 0, p; }", \
           a op b, "=r"(r) : "f"(a), "f"(b));                                     \
    return r;                                                                     \
  }                                                                               \
  GP_INLINE bool name(double a, double b) { return a op b; }

namespace gp {

GP_BINARY(add, "add.rn.f32", +)
GP_BINARY(subtract, "sub.rn.f32", -)
GP_BINARY(multiply, "mul.rn.f32", *)
GP_BINARY(divide, "div.rn.f32", /)
GP_UNARY(reciprocal, "rcp.rn.f32", 1 / a)
GP_UNARY(floor, "cvt.rmi.f32.f32", ::floor(a))
GP_UNARY(ceil, "cvt.rpi.f32.f32", ::ceil(a))
GP_UNARY(trunc, "cvt.rzi.f32.f32", ::trunc(a))
GP_UNARY(round, "cvt.rni.f32.f32", ::rint(a))
GP_UNARY(magnitude, "abs.f32", ::fabs(a))  // Folds into the next instruction, but loses a NaN's sign.
GP_COMPARISON(equal, "eq", ==)
GP_COMPARISON(less, "lt", <)
GP_COMPARISON(less_equal, "le", <=)

GP_INLINE float fma(float a, float b, float c) {
  float r;
  GP_PTX("fma.rn.f32 %0, %1, %2, %3;", ::fmaf(a, b, c), "=f"(r) : "f"(a), "f"(b), "f"(c));
  return r;
}
GP_INLINE double fma(double a, double b, double c) { return ::fma(a, b, c); }

GP_INLINE double to_double(float a) {
  double r;
  GP_PTX("cvt.f64.f32 %0, %1;", a, "=d"(r) : "f"(a));
  return r;
}

GP_INLINE float to_float(double a) {
  float r;
  GP_PTX("cvt.rn.f32.f64 %0, %1;", float(a), "=f"(r) : "d"(a));
  return r;
}

// Sign operations work on bits, so they are exact for NaN too.
template <class T> GP_INLINE IfReal<T> from_bits(Bits<T> bits) {
#ifdef __CUDA_ARCH__
  if constexpr (is_same<T, float>) {
    // Opaque, or the optimiser could turn the bit operation back into a flushing abs or neg.
    float r;
    asm("mov.b32 %0, %1;" : "=f"(r) : "r"(bits));
    return r;
  }
#endif
  return bit_cast<T>(bits);
}
template <class T> GP_INLINE IfReal<T, bool> signbit(T a) { return bits_of(a) & sign_mask<T>; }
template <class T> GP_INLINE IfReal<T> abs(T a) { return from_bits<T>(bits_of(a) & ~sign_mask<T>); }
template <class T> GP_INLINE IfReal<T> negative(T a) { return from_bits<T>(bits_of(a) ^ sign_mask<T>); }
template <class T> GP_INLINE IfReal<T> copysign(T a, T b) {
  return from_bits<T>((bits_of(a) & ~sign_mask<T>) | (bits_of(b) & sign_mask<T>));
}

template <class T> GP_INLINE IfWide<T, bool> isnan(T a) { return !equal(a, a); }
template <class T> GP_INLINE IfWide<T, bool> isinf(T a) { return equal(magnitude(a), infinity<T>()); }
template <class T> GP_INLINE IfWide<T, bool> isfinite(T a) { return less(magnitude(a), infinity<T>()); }
template <class T> GP_INLINE IfWide<T, bool> is_zero(T a) { return equal(a, T(0)); }

}  // namespace gp
