// Finding elements in strided memory, and moving them in packs of up to 16 bytes.
#pragma once
#include "base.cuh"

namespace gp {

// How the elements of an operand's pack lie in memory. The launch code picks the first that holds.
enum class Access {
  dense,      // The element's offset is its position in the loop, and packs are aligned.
  packed,     // Adjacent and aligned within a row.
  reversed,   // Likewise, but backwards.
  repeated,   // One element serves the whole pack.
  stepped,    // A fixed stride apart.
  scattered,  // The pack may span rows, so each element is located on its own.
};

template <class T, int Width> struct Pack { T at[Width]; };

GP_INLINE uint32 multiply_high(uint32 a, uint32 b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return uint64(a) * b >> 32;
#endif
}
GP_INLINE uint64 multiply_high(uint64 a, uint64 b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return (unsigned __int128)a * b >> 64;
#endif
}

// The loop's shape, innermost axis first. Division by an extent is a multiplication and a shift.
template <class Index, int Rank> struct Grid {
  Index count;
  struct Axis { Bits<Index> extent, multiplier, shift; } axes[Rank];

  // Returns a flat position's coordinate along `axis`, and leaves the quotient in `position`.
  GP_INLINE Index split(Index& position, int axis) const {
    if (axis == Rank - 1) return position;
    const Bits<Index> whole = position;
    position = (multiply_high(whole, axes[axis].multiplier) + whole) >> uint32(axes[axis].shift);
    return whole - position * axes[axis].extent;
  }

  GP_INLINE Index offset(Index position, const Index (&strides)[Rank]) const {
    Index sum = 0;
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) sum += split(position, axis) * strides[axis];
    return sum;
  }
};

// Addresses arrive as plain bytes; this lets the compiler use global loads and stores.
template <class T> GP_INLINE T* global(T* address) {
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

template <Access Mode, int Width, class T, class Index>
GP_INLINE Pack<T, Width> load_from_row(const T* first, Index stride) {
  Pack<T, Width> pack;
  if constexpr (Mode == Access::dense || Mode == Access::packed) {
    using Word = Bits<Pack<T, Width>>;
    pack = bit_cast<Pack<T, Width>>(Word(*reinterpret_cast<const Word*>(first)));
  } else if constexpr (Mode == Access::reversed) {
    const auto backwards = load_from_row<Access::packed, Width>(first - (Width - 1), stride);
#pragma unroll
    for (int k = 0; k < Width; ++k) pack.at[k] = backwards.at[Width - 1 - k];
  } else {
#pragma unroll
    for (int k = 0; k < Width; ++k) pack.at[k] = first[Mode == Access::repeated ? 0 : k * stride];
  }
  return pack;
}

// Only aligned packs and single elements are stored: partial sectors would be slow.
template <Access Mode, int Width, class T>
GP_INLINE void store_to_row(T* first, const Pack<T, Width>& pack) {
  if constexpr (Mode == Access::dense || Mode == Access::packed) {
    *reinterpret_cast<Bits<Pack<T, Width>>*>(first) = bits_of(pack);
  } else {
    static_assert(Width == 1, "an unaligned output is written one element at a time");
    *first = pack.at[0];
  }
}

template <Access Mode, int Width, class T, class Index, int Rank>
GP_INLINE Pack<T, Width> load(const T* base, const Grid<Index, Rank>& grid,
                              const Index (&strides)[Rank], Index position) {
  if constexpr (Mode == Access::scattered) {
    Pack<T, Width> pack;
#pragma unroll
    for (int k = 0; k < Width; ++k) pack.at[k] = global(base)[grid.offset(position + k, strides)];
    return pack;
  } else {
    const Index offset = Mode == Access::dense ? position : grid.offset(position, strides);
    return load_from_row<Mode, Width>(global(base) + offset, strides[0]);
  }
}

// Consecutive integers from a multiple of the width. Written this way, the compiler sees which bits
// they share, and computes only once what depends on those bits alone.
template <int Width> GP_INLINE Pack<int64, Width> aligned_positions(int64 first) {
  Pack<int64, Width> pack;
#pragma unroll
  for (int k = 0; k < Width; ++k) pack.at[k] = (first & -int64(Width)) | k;
  return pack;
}

// An iota operand has no memory: its value is the offset that its strides give.
template <Access Mode, int Width, class Index, int Rank>
GP_INLINE Pack<int64, Width> load(int64 base, const Grid<Index, Rank>& grid,
                                  const Index (&strides)[Rank], Index position) {
  if (Mode == Access::dense) return aligned_positions<Width>(base + position);
  if (Mode == Access::packed) return aligned_positions<Width>(base + grid.offset(position, strides));
  Pack<int64, Width> pack;
#pragma unroll
  for (int k = 0; k < Width; ++k) pack.at[k] = base + grid.offset(position + k, strides);
  return pack;
}

template <Access Mode, int Width, class T, class Index, int Rank>
GP_INLINE void store(T* base, const Grid<Index, Rank>& grid, const Index (&strides)[Rank],
                     Index position, const Pack<T, Width>& pack) {
  const Index offset = Mode == Access::dense ? position : grid.offset(position, strides);
  store_to_row<Mode>(global(base) + offset, pack);
}

}  // namespace gp
