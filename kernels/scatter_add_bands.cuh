// Sums very many floats in fixed point, as scatter_add.cuh does, for more bins than shared memory holds.
//
// A global atomic costs more than moving its item twice in order. So the items are first grouped by
// band, which is a run of 2^band_bits bins, and one block sums each band in shared memory.
// Their order within a band depends on timing, and changes no bit of a sum.
#pragma once
#include "scatter_add.cuh"

namespace gp {

template <class T> struct alignas(2 * sizeof(T)) BandItem {
  Bits<T> bin;  // With padding, each store would fill only part of a sector, which is slow.
  T value;
};

// A block groups its tile in shared memory, so that it writes runs. `next` has each band's next free
// place in `grouped`. Shared memory takes a tile of items, two words for each band, and one more.
template <int Threads, int PerThread, class T, class Load>
GP_INLINE void group_by_band(BandItem<T>* grouped, uint32* next, uint32* shared, int64 size, Load load,
                             int band_bits, int bands, int tile) {
  auto* const staged = reinterpret_cast<BandItem<T>*>(shared);
  uint32* const shifts = reinterpret_cast<uint32*>(staged + tile);
  uint32* const starts = shifts + bands;
  const int64 first = int64(blockIdx.x) * tile;
  const int count = size - first < tile ? int(size - first) : tile;
  const auto band_of = [=](BandItem<T> item) { return uint32(item.bin) >> band_bits; };

  BandItem<T> items[PerThread];
  uint32 ranks[PerThread];
#pragma unroll
  for (int k = 0; k < PerThread; ++k) {
    const int i = k * Threads + threadIdx.x;
    const auto item = load(first + (i < count ? i : 0));
    items[k] = {uint32(item.bin), item.value};
  }
  Slots{starts, bands + 1, 0}.clear<Threads>(1);
#pragma unroll
  for (int k = 0; k < PerThread; ++k) {
    if (k * Threads + threadIdx.x < count) ranks[k] = atomicAdd(starts + band_of(items[k]), 1u);
  }
  __syncthreads();
  for (int band = threadIdx.x; band < bands; band += Threads) {
    const uint32 members = starts[band];
    if (!members) continue;
    starts[band] = atomicAdd(starts + bands, members);
    shifts[band] = atomicAdd(next + band, members) - starts[band];
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < PerThread; ++k) {
    if (k * Threads + threadIdx.x < count) staged[starts[band_of(items[k])] + ranks[k]] = items[k];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < count; i += Threads) {
    const BandItem<T> item = staged[i];
    grouped[uint32(shifts[band_of(item)] + i)] = item;
  }
}

// The block's band is the items before its entry of `ends`, and it has a slot for each bin.
template <int Threads, class T>
GP_INLINE void sum_band(double* sums, int64 bins, Slots slots, const BandItem<T>* grouped,
                        const uint32* ends, double start) {
  using Fixed = FixedPoint<T>;
  const uint32 begin = blockIdx.x ? ends[blockIdx.x - 1] : 0, size = ends[blockIdx.x] - begin;
  const uint32 first_bin = blockIdx.x * slots.count;
  const auto load = [=](int64 i) {
    const BandItem<T> item = grouped[begin + i];
    return BandItem<T>{item.bin - first_bin, item.value};
  };
  slots.clear<Threads>(Fixed::words + 1);
  scale_slots<Threads, T>(slots, size, 0, 1, load);
  add_to_slots<Threads, T>(slots, size, 0, 1, load);
  for (int slot = threadIdx.x; slot < slots.count && first_bin + slot < bins; slot += Threads) {
    uint32 record[Fixed::words + 1];
#pragma unroll
    for (int k = 0; k <= Fixed::words; ++k) record[k] = slots.words[k * slots.count + slot];
    sums[first_bin + slot] = start + Fixed::template rounded<Fixed::top>(record, record[Fixed::words]);
  }
}

}  // namespace gp
