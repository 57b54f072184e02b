// Square tiles through shared memory, for operands whose fastest axis is not the output's.
//
// Axis 0 (columns) is the output's fastest, and axis 1 (rows) is the transposed operands'.
// A block reads those along axis 1, waits, and then computes and writes along axis 0.
#pragma once
#include "access.cuh"

namespace gp {

// The padding puts a column's elements into different banks.
template <class T, int Side> struct Tile { T at[Side][Side + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)]; };

template <class Index, int Rank, int Side, int Width, int Threads> struct TileWalk {
  static constexpr int packs = Side * Side / Width / Threads;  // For each thread.
  // Enough to keep loads in flight, without many copies of the program's code.
  static constexpr int wanted_together = Width == 1 ? 4 : Width < 8 ? 2 : 1;
  static constexpr int packs_computed_together = packs < wanted_together ? packs : wanted_together;

  Index corner[Rank];
  int columns, rows;  // Less than Side at the array's edges.

  // `tiles` counts tiles along axes 0 and 1, whose extents in elements are `plane`.
  GP_INLINE TileWalk(const Grid<Index, Rank>& tiles, const Index (&plane)[2], Index block) {
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) {
      corner[axis] = tiles.split(block, axis) * (axis < 2 ? Side : 1);
    }
    columns = plane[0] - corner[0] < Side ? plane[0] - corner[0] : Side;
    rows = plane[1] - corner[1] < Side ? plane[1] - corner[1] : Side;
  }

  // Where a thread's pack starts, along the axis that is being walked and across it.
  static GP_INLINE int along(uint32 thread) { return thread % (Side / Width) * Width; }
  static GP_INLINE int across(uint32 thread, int pack) {
    return thread / (Side / Width) + pack * (Threads * Width / Side);
  }

  GP_INLINE bool holds(int column, int row) const { return column < columns && row < rows; }

  GP_INLINE Index offset(const Index (&strides)[Rank], int column, int row) const {
    Index sum = column * strides[0] + row * strides[1];
#pragma unroll
    for (int axis = 0; axis < Rank; ++axis) sum += corner[axis] * strides[axis];
    return sum;
  }

  template <class T>
  GP_INLINE T* address(T* base, const Index (&strides)[Rank], int column, int row) const {
    return global(base) + offset(strides, column, row);
  }

  GP_INLINE Pack<int64, Width> positions(int64 base, const Index (&strides)[Rank], int column,
                                         int row) const {
    Pack<int64, Width> pack;
#pragma unroll
    for (int k = 0; k < Width; ++k) pack.at[k] = base + offset(strides, column + k, row);
    return pack;
  }

  template <Access Mode, class T>
  GP_INLINE void fill(Tile<T, Side>& tile, const T* base, const Index (&strides)[Rank],
                      uint32 thread) const {
    constexpr int batch = packs < 8 ? packs : 8;  // Loads in flight before the first is used.
    const int row = along(thread);
#pragma unroll 1
    for (int first = 0; first < packs; first += batch) {
      Pack<T, Width> loaded[batch] = {};
#pragma unroll
      for (int p = 0; p < batch; ++p) {
        const int column = across(thread, first + p);
        if (holds(column, row)) {
          loaded[p] = load_from_row<Mode, Width>(address(base, strides, column, row), strides[1]);
        }
      }
#pragma unroll
      for (int p = 0; p < batch; ++p) {
#pragma unroll
        for (int k = 0; k < Width; ++k) tile.at[row + k][across(thread, first + p)] = loaded[p].at[k];
      }
    }
  }

  template <class T>
  static GP_INLINE Pack<T, Width> read(const Tile<T, Side>& tile, int column, int row) {
    Pack<T, Width> pack;
#pragma unroll
    for (int k = 0; k < Width; ++k) pack.at[k] = tile.at[row][column + k];
    return pack;
  }
};

}  // namespace gp
