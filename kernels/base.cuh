// Types and bit casts. Every header builds under NVRTC and as plain C++17.
#pragma once

// Long or rare code is kept out of line, so that a pack of elements compiles it once.
#ifdef __CUDA_ARCH__
#define GP_INLINE __device__ __forceinline__
#define GP_OUTLINE static __device__ __noinline__
#else
#include <math.h>
#include <string.h>
#define GP_INLINE inline
#define GP_OUTLINE inline
#endif

namespace gp {

using int8 = signed char;
using int16 = short;
using int32 = int;
using int64 = long long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned int;
using uint64 = unsigned long long;
using float32 = float;
using float64 = double;

// A bool in memory. Any byte but 0 is true, where a C++ bool must hold 0 or 1.
using BoolByte = uint8;

template <class T> struct Complex { T re, im; };
using complex64 = Complex<float>;
using complex128 = Complex<double>;

// A float of 16 or 8 bits, in storage form.
template <class Bits, int ExponentBits, int FractionBits, bool HasInfinity>
struct Narrow { Bits bits; };
using float16 = Narrow<uint16, 5, 10, true>;
using bfloat16 = Narrow<uint16, 8, 7, true>;
using float8_e4m3fn = Narrow<uint8, 4, 3, false>;
using float8_e5m2 = Narrow<uint8, 5, 2, true>;

// NVRTC has no <type_traits>.
template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T> constexpr bool is_complex = false;
template <class T> constexpr bool is_complex<Complex<T>> = true;
template <class T> constexpr bool is_narrow = false;
template <class B, int E, int F, bool I> constexpr bool is_narrow<Narrow<B, E, F, I>> = true;
template <class T> constexpr bool is_wide = is_same<T, float> || is_same<T, double>;
template <class T> constexpr bool is_real = is_wide<T> || is_narrow<T>;
template <class T> constexpr bool is_integral = !is_real<T> && !is_complex<T>;
template <class T> constexpr bool is_signed = T(-1) < T(0);
// The range of an integer type.
template <class T> constexpr T highest = T(~0ull >> (64 - 8 * sizeof(T) + is_signed<T>));
template <class T> constexpr T lowest = T(~highest<T>);

template <bool Condition, class T> struct EnableIf {};
template <class T> struct EnableIf<true, T> { using type = T; };
template <class T, class R = T> using IfIntegral = typename EnableIf<is_integral<T>, R>::type;
template <class T, class R = T> using IfWide = typename EnableIf<is_wide<T>, R>::type;
template <class T, class R = T> using IfReal = typename EnableIf<is_real<T>, R>::type;

struct alignas(16) Bits128 { uint32 words[4]; };
template <int Bytes> struct BitsOfSize;
template <> struct BitsOfSize<1> { using type = uint8; };
template <> struct BitsOfSize<2> { using type = uint16; };
template <> struct BitsOfSize<4> { using type = uint32; };
template <> struct BitsOfSize<8> { using type = uint64; };
template <> struct BitsOfSize<16> { using type = Bits128; };
template <class T> using Bits = typename BitsOfSize<sizeof(T)>::type;

template <class To, class From> GP_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast keeps the size");
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}
template <class T> GP_INLINE Bits<T> bits_of(const T& x) { return bit_cast<Bits<T>>(x); }
template <class T> constexpr Bits<T> sign_mask = Bits<T>(1) << (8 * sizeof(T) - 1);

template <class T> GP_INLINE T infinity() {
  if constexpr (is_same<T, float>) return bit_cast<float>(0x7f800000u);
  else return bit_cast<double>(0x7ff0000000000000ull);
}
template <class T> GP_INLINE T not_a_number() {
  if constexpr (is_same<T, float>) return bit_cast<float>(0x7fc00000u);
  else return bit_cast<double>(0x7ff8000000000000ull);
}

}  // namespace gp
