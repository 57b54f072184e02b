// Counts, sums and extremes for each bin. Only integer atomics are used, which commute, so the
// order of the threads changes no bit.
#pragma once
#include "cast.cuh"
#include "walk.cuh"

namespace gp {

// A block's own totals in shared memory: a row of `count` words for each word of a total.
//
// If all bins fit, each has 2^copy_bits adjacent slots, which a warp's lanes use in turn. Otherwise
// `copy_bits` is -1 and the slots are a cache, in which the first bin to ask for a slot keeps it.
// The popular bins get one, and theirs are the atomics that would queue in global memory.
struct Slots {
  uint32* words;
  int count, copy_bits;

  GP_INLINE bool is_cache() const { return copy_bits < 0; }
  GP_INLINE int groups() const { return is_cache() ? count : count >> copy_bits; }

  template <int Threads> GP_INLINE void clear(int rows) const {
    __syncthreads();
    for (int i = threadIdx.x; i < rows * count; i += Threads) words[i] = 0;
    __syncthreads();
  }

  GP_INLINE int own(int64 bin) const {
    return int(bin) << copy_bits | (threadIdx.x & ((1 << copy_bits) - 1));
  }

  // The bin's slot, or -1. A cache keeps each slot's bin, plus 1, in row `tag_row`.
  GP_INLINE int find(int64 bin, int tag_row) const {
    if (!is_cache()) return own(bin);
    if (bin >= 0xffffffffll) return -1;
    const uint32 tag = uint32(bin) + 1;
    const int slot = int(uint64(tag * 2654435761u) * uint32(count) >> 32);
    uint32* place = words + tag_row * count + slot;
    uint32 owner = *static_cast<volatile uint32*>(place);
    if (!owner) owner = atomicCAS(place, 0u, tag);
    return !owner || owner == tag ? slot : -1;
  }

  // A group is the slots of one bin. An unused one holds only zeros.
  GP_INLINE int64 bin_of(int group, int tag_row) const {
    return is_cache() ? int64(words[tag_row * count + group]) - 1 : group;
  }

  GP_INLINE int64 sum(int group, int row) const {
    const int bits = is_cache() ? 0 : copy_bits, last = (1 << bits) - 1;
    int64 total = 0;
    // Each thread starts at another copy, and so in another bank.
    for (int k = 0; k <= last; ++k) {
      total += int32(words[row * count + (group << bits) + ((k + group) & last)]);
    }
    return total;
  }
};

// Adds `amount` times 2^position to an integer of several words, each a signed digit. Signed
// digits carry only when they overflow, and not whenever the total changes its sign.
template <int Words, class Signed>
GP_INLINE void deposit(uint32* words, int stride, Signed amount, int position) {
  const int shift = position & 31;
  uint32 low = uint32(amount) << shift;
  Signed high = amount >> 1 >> (31 - shift);
#pragma unroll 1
  for (int word = position >> 5; word < Words; ++word) {
    const uint32 old = atomicAdd(words + word * stride, low);
    high += int32(old + low) < int32(old);
    if (!high) break;
    low = uint32(high), high = high >> 1 >> 31;
  }
}

// The elements of rows of values, and their bins. Each row has a key.
template <class Key, class T, bool IsWide> struct Keyed {
  const Key* keys;
  const T* values;
  int64 width, bins;  // Every column of every key is a bin.

  struct Item { int64 bin; T value; };

  GP_INLINE Item operator()(int64 i) const {
    const int64 row = IsWide ? i / width : i, key = int64(keys[row]);
    const int64 bin = IsWide ? key * width + (i - row * width) : key;
    return {key < 0 ? bin + bins : bin, values[i]};
  }
};

template <int Threads, int Words> GP_INLINE void flush(uint64* totals, Slots slots) {
  __syncthreads();
  for (int group = threadIdx.x; group < slots.groups(); group += Threads) {
    uint64 total = slots.sum(group, 0);
    if constexpr (Words == 2) total += uint64(slots.sum(group, 1)) << 32;
    if (total) atomicAdd(totals + slots.bin_of(group, Words), total);
  }
}

// Adds 1 to the bin of each item, unless that bin is negative.
template <int Threads, class Load, class BinOf>
GP_INLINE void count_items(uint64* counts, Slots slots, int64 size, Load load, BinOf bin_of) {
  slots.clear<Threads>(1 + slots.is_cache());
  walk_part<Threads>(size, blockIdx.x, gridDim.x, load, [=](auto item) {
    const int64 bin = bin_of(item);
    if (bin < 0) return;
    const int slot = slots.find(bin, 1);
    if (slot >= 0) atomicAdd(slots.words + slot, 1u);
    else atomicAdd(counts + bin, 1ull);
  });
  flush<Threads, 1>(counts, slots);
}

// Each run of 2^band_bits bins shares a count.
template <int Threads, class Key>
GP_INLINE void count(uint64* counts, Slots slots, int64 size, const Key* keys, int64 bins,
                     int64 lowest, int band_bits) {
  const auto bin_of = [=](Key key) {
    const int64 bin = int64(key) - lowest;
    return (bin < 0 ? bin + bins : bin) >> band_bits;
  };
  count_items<Threads>(counts, slots, size, [=](int64 i) { return keys[i]; }, bin_of);
}

template <class E> GP_INLINE bool is_below(E a, E b) {
  if constexpr (is_wide<E>) return less(a, b);
  else return a < b;
}

template <class E> GP_INLINE bool is_at_most(E a, E b) {
  if constexpr (is_wide<E>) return less_equal(a, b);
  else return a <= b;
}

// The bin of a value, or -1 outside the edges. The last bin includes its upper edge.
template <class E> GP_OUTLINE int search_bins(const E* edges, int bins, E x) {
  if (!(is_at_most(edges[0], x) && is_at_most(x, edges[bins]))) return -1;
  int low = 0;
  for (int high = bins; high - low > 1;) {
    const int middle = low + (high - low) / 2;
    if (is_at_most(edges[middle], x)) low = middle;
    else high = middle;
  }
  return low;
}

// Guesses each bin as if the edges were equally spaced, and searches where the edges disagree.
// `room`, unless it is null, is shared memory for the edges.
template <int Threads, class T, class E>
GP_INLINE void histogram(uint64* counts, Slots slots, int64 size, const T* values, const E* edges,
                         int bins, E* room) {
  using Real = decltype(E() * 1.0f);
  const Real first = Real(edges[0]), scale = Real(bins) / (Real(edges[bins]) - first);
  if (room) {
    for (int i = threadIdx.x; i <= bins; i += Threads) room[i] = edges[i];
    edges = room;
  }
  const auto bin_of = [=](T value) {
    const E x = astype<E>(value);
    const Real place = (Real(x) - first) * scale;
    const int guess = place >= Real(bins - 1) ? bins - 1 : place > 0 ? int(place) : 0;
    const bool is_right = is_at_most(edges[guess], x) & is_below(x, edges[guess + 1]);
    return is_right ? guess : search_bins(edges, bins, x);
  };
  count_items<Threads>(counts, slots, size, [=](int64 i) { return values[i]; }, bin_of);
}

// The sums wrap at 64 bits.
template <int Threads, class Load>
GP_INLINE void sum_integers(uint64* sums, Slots slots, int64 size, Load load) {
  slots.clear<Threads>(2 + slots.is_cache());
  walk_part<Threads>(size, blockIdx.x, gridDim.x, load, [=](auto item) {
    const int slot = slots.find(item.bin, 2);
    if (slot >= 0) deposit<2>(slots.words + slot, slots.count, int64(item.value), 0);
    else atomicAdd(sums + item.bin, uint64(int64(item.value)));
  });
  flush<Threads, 2>(sums, slots);
}

// Most values lose to the maximum so far, and a load costs less than an atomic.
template <class Word> GP_INLINE void raise_to(Word* place, Word code) {
  if (code > *static_cast<volatile Word*>(place)) atomicMax(place, code);
}

// The first launch finds each bin's greatest code, and the second turns it into a value. For a
// minimum the codes are reversed, except that NaN still wins.
template <int Threads, class T, class Load>
GP_INLINE void extremes(Code<T>* codes, Bits<T>* found, int64 size, Load load, bool is_max) {
  const Code<T> flip = is_max ? 0 : last_code<T>;
  if (!found) {
    walk_part<Threads>(size, blockIdx.x, gridDim.x, load, [=](auto item) {
      const Code<T> code = encode(item.value);
      raise_to(codes + item.bin, is_wide<T> && code == last_code<T> ? code : code ^ flip);
    });
    return;
  }
  const int64 threads = int64(gridDim.x) * Threads;
  for (int64 bin = int64(blockIdx.x) * Threads + threadIdx.x; bin < load.bins; bin += threads) {
    Code<T> code = codes[bin];
    if constexpr (is_wide<T>) code = code ? code : ~encode(infinity<T>());  // That of -inf.
    found[bin] = decode<T>(code ^ flip);
  }
}

}  // namespace gp
