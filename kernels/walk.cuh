// What the kernels that count and select share: a block's walk over its part, and ordered codes.
#pragma once
#include "base.cuh"

namespace gp {

// Visits the items of one of `parts` consecutive parts. A thread loads several before it visits
// any, since the compiler moves no load past an atomic operation. Nor does it rejoin a warp whose
// lanes took different paths through a visit, and they would then load apart for the rest of the walk.
template <int Threads, class Load, class Visit>
GP_INLINE void walk_part(int64 count, int part, int parts, Load load, Visit visit) {
  using Item = decltype(load(0));
  constexpr int Unroll = sizeof(Item) <= 4 ? 16 : 8;
  const int64 size = ((count + parts - 1) / parts + Threads - 1) / Threads * Threads;
  const int64 end = size * (part + 1) < count ? size * (part + 1) : count;
  int64 i = size * part + threadIdx.x;
#pragma unroll 1
  for (; i - threadIdx.x + Unroll * Threads <= end; i += Unroll * Threads) {
    Item items[Unroll];
#pragma unroll
    for (int k = 0; k < Unroll; ++k) items[k] = load(i + k * Threads);
#pragma unroll
    for (int k = 0; k < Unroll; ++k) visit(items[k]), __syncwarp();
  }
#pragma unroll 1
  for (; i < end; i += Threads) visit(load(i));
}

// An unsigned integer that orders as T does, with -0 below +0 and every NaN last.
template <class T> using Code = typename BitsOfSize<sizeof(T) == 8 ? 8 : 4>::type;
template <class T> constexpr Code<T> last_code = Bits<T>(~0ull);

template <class T> GP_INLINE Code<T> encode(T x) {
  const Bits<T> bits = bits_of(x);
  if constexpr (is_wide<T>) {
    if ((bits & ~sign_mask<T>) > bits_of(infinity<T>())) return last_code<T>;
    return bits & sign_mask<T> ? ~bits : bits | sign_mask<T>;
  } else {
    return is_signed<T> ? Bits<T>(bits ^ sign_mask<T>) : bits;
  }
}

// The bits of the value that has this code.
template <class T> GP_INLINE Bits<T> decode(Code<T> code) {
  if constexpr (is_wide<T>) return code & sign_mask<T> ? code ^ sign_mask<T> : ~code;
  else return Bits<T>(is_signed<T> ? code ^ sign_mask<T> : code);
}

}  // namespace gp
