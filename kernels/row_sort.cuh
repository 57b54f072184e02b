// Sorts many short rows. A block takes a tile of them through shared memory and a bitonic network.
#pragma once
#include "indirect.cuh"

namespace gp {

// Each row takes 2^width_bits places of the tile. If `order` is not null, it receives the sorting
// indices and the values stay as they are.
template <class T, int Tile>
GP_INLINE void sort_rows(T* values, int64* order, int64 rows, int length, int width_bits) {
  const int threads = blockDim.x;
  __shared__ T keys[Tile];
  __shared__ uint16 origins[Tile];
  const int last_column = (1 << width_bits) - 1, tile_rows = Tile >> width_bits;
  const int64 first_row = int64(blockIdx.x) * tile_rows, first = first_row * length;
  const int used = int(rows - first_row < tile_rows ? rows - first_row : tile_rows) << width_bits;
  const auto holds = [=](int place) { return place < used && (place & last_column) < length; };
  const auto offset = [=](int place) {
    return first + (place >> width_bits) * length + (place & last_column);
  };

  for (int place = threadIdx.x; place < used; place += threads) {
    if (!holds(place)) continue;
    keys[place] = values[offset(place)];
    origins[place] = place & last_column;
  }
  // Every comparison puts the lesser first, so the unused places at a row's end never move.
  for (int run = 2; run <= last_column + 1; run *= 2) {
    for (int gap = run / 2; gap; gap /= 2) {
      __syncthreads();
      for (int pair = threadIdx.x; 2 * pair < used; pair += threads) {
        const int low = pair + (pair & -gap), high = low ^ (2 * gap == run ? run - 1 : gap);
        if (!holds(high)) continue;
        const T a = keys[low], b = keys[high];
        const uint16 a_origin = origins[low], b_origin = origins[high];
        if (a_origin < b_origin ? sorts_before(b, a) : !sorts_before(a, b)) {
          keys[low] = b, keys[high] = a;
          origins[low] = b_origin, origins[high] = a_origin;
        }
      }
    }
  }
  __syncthreads();
  for (int place = threadIdx.x; place < used; place += threads) {
    if (!holds(place)) continue;
    if (order) order[offset(place)] = origins[place];
    else values[offset(place)] = keys[place];
  }
}

}  // namespace gp
