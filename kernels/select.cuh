// Finds the elements of given ranks in each row, by radix selection.
//
// Each pass counts one digit of the codes that match a rank's digits so far, which settles that
// digit. A job is a row and a group of its ranks.
#pragma once
#include "walk.cuh"

namespace gp {

// If `totals` is null, each job has one block, which makes every pass. Otherwise `parts` blocks
// count pass number `step` into `totals`, after each has settled the earlier passes from there.
// The last launch has a step past the last pass, and one part.
template <class T, int Threads, int Group, int DigitBits>
GP_INLINE void select(const T* values, const int64* ranks, Bits<T>* found, uint32* totals,
                      int64 length, int rank_count, int parts, int step) {
  constexpr int Digits = 1 << DigitBits, Width = 8 * sizeof(T), Lanes = 32, Run = Digits / Lanes;
  constexpr int Passes = (Width + DigitBits - 1) / DigitBits;
  __shared__ uint32 counts[Group * Digits], run_counts[Group * Lanes];
  __shared__ Code<T> prefixes[Group];

  const int groups = (rank_count + Group - 1) / Group, thread = threadIdx.x;
  const int64 job = blockIdx.x / parts, row = job / groups;
  const int first = int(job % groups) * Group;
  const int used = rank_count - first < Group ? rank_count - first : Group;
  const T* const line = values + row * length;
  // Thread k follows rank k: its digits so far, and its rank among the codes that have them.
  Code<T> prefix = 0;
  uint32 remaining = thread < used ? uint32(ranks[row * rank_count + first + thread]) : 0;
  // Ranks with equal prefixes share the counts of the first of them.
  const auto counts_of = [&](int rank) {
    int leader = 0;
    while (prefixes[leader] != prefixes[rank]) ++leader;
    return counts + leader * Digits;
  };

#pragma unroll 1
  for (int pass = 0; pass < Passes; ++pass) {
    const int high = Width - pass * DigitBits, low = high > DigitBits ? high - DigitBits : 0;
    uint32* const shared_counts = totals ? totals + (job * Passes + pass) * Group * Digits : nullptr;
    const bool is_counted = totals && pass < step;
    __syncthreads();
    if (thread < used) prefixes[thread] = prefix;
    for (int i = thread; i < used * Digits; i += Threads) {
      counts[i] = is_counted ? shared_counts[i] : 0;
    }
    __syncthreads();

    if (!is_counted) {
      const Code<T> settled = pass ? ~Code<T>(0) << high : 0, digit_mask = (1 << (high - low)) - 1;
      Code<T> wanted[Group];
#pragma unroll
      for (int k = 0; k < Group; ++k) wanted[k] = prefixes[k < used ? k : 0];
      const auto load = [=](int64 i) { return line[i]; };
      walk_part<Threads>(length, blockIdx.x % parts, parts, load, [&](T value) {
        const Code<T> code = encode(value);
        int start = -1;
#pragma unroll
        for (int k = Group - 1; k >= 0; --k) start = (code & settled) == wanted[k] ? k * Digits : start;
        if (start >= 0) atomicAdd(counts + start + int(code >> low & digit_mask), 1u);
      });
      __syncthreads();
      if (totals) {
        for (int i = thread; i < used * Digits; i += Threads) {
          if (counts[i]) atomicAdd(shared_counts + i, counts[i]);
        }
        return;
      }
    }

    if (thread < used * Lanes) {
      const uint32* run = counts_of(thread / Lanes) + thread % Lanes * Run;
      uint32 total = 0;
      for (int k = 0; k < Run; ++k) total += run[(k + thread) % Run];  // Each in another bank.
      run_counts[thread] = total;
    }
    __syncthreads();
    if (thread < used) {
      const uint32 *runs = run_counts + thread * Lanes, *own = counts_of(thread);
      int run = 0;
      while (run < Lanes - 1 && remaining >= runs[run]) remaining -= runs[run++];
      int digit = run * Run;
      while (digit < Digits - 1 && remaining >= own[digit]) remaining -= own[digit++];
      prefix |= Code<T>(digit) << low;
    }
  }
  if (thread < used) found[row * rank_count + first + thread] = decode<T>(prefix);
}

}  // namespace gp
