// Splits each row into the elements below, equal to and above its pivot, and keeps their order.
#pragma once
#include "walk.cuh"

namespace gp {

// Each warp takes a segment of a row. `ends` has an entry for each row, each of the three parts,
// and each segment. A first launch, with no outputs, fills it with counts. The second takes their
// running sums, and writes the elements or their columns.
template <class T, int Threads, int Segment>
GP_INLINE void partition(const T* values, const T* pivots, int64* ends, T* moved, int64* columns,
                         int64 rows, int64 length) {
  constexpr int Unroll = 8;
  const int64 segments = (length + Segment - 1) / Segment;
  const int64 warp = int64(blockIdx.x) * (Threads / 32) + threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const bool is_used = warp < rows * segments, is_counting = !moved && !columns;
  const int64 row = is_used ? warp / segments : 0, segment = warp % segments;
  const int64 size = is_used ? length : 0, entry = 3 * row * segments + segment;
  const T* const line = values + row * length;
  const Code<T> pivot = encode(pivots[row]);
  int64 next[3];
#pragma unroll
  for (int part = 0; part < 3; ++part) {
    const int64 own = entry + part * segments;
    next[part] = is_counting || !own ? 0 : ends[own - 1];
  }

#pragma unroll 1
  for (int start = 0; start < Segment; start += 32 * Unroll) {
    const int64 first = segment * Segment + start + lane;
    T items[Unroll];
#pragma unroll
    for (int k = 0; k < Unroll; ++k) items[k] = first + 32 * k < size ? line[first + 32 * k] : T();
#pragma unroll
    for (int k = 0; k < Unroll; ++k) {
      const Code<T> code = encode(items[k]);
      const int own = first + 32 * k < size ? (code >= pivot) + (code > pivot) : -1;
      int64 place = 0;
#pragma unroll
      for (int part = 0; part < 3; ++part) {
        const uint32 members = __ballot_sync(~0u, own == part);
        if (own == part) place = next[part] + __popc(members & ((1u << lane) - 1));
        next[part] += __popc(members);
      }
      if (own >= 0 && moved) moved[place] = items[k];
      if (own >= 0 && columns) columns[place] = first + 32 * k;
    }
  }
#pragma unroll
  for (int part = 0; part < 3; ++part) {
    if (is_counting && is_used && !lane) ends[entry + part * segments] = next[part];
  }
}

}  // namespace gp
