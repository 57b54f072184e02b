// Merges the reduction states of the lanes: the threads that share one result.
// These functions synchronise, so all of a block's threads must call them.
#pragma once
#include "base.cuh"

namespace gp {

template <class State> struct Words { uint32 at[sizeof(State) / 4]; };

// A thread's place among the `count` lanes of its result, which lie `gap` threads apart.
template <int Threads> struct Lanes {
  static constexpr int warp = 32;
  int lane, count, gap;
  int result;  // Which of the block's results the thread works on.
  // Whether adjacent threads take adjacent results, not lanes. It is known when compiling, so only
  // one way of merging takes registers.
  bool is_across;

  GP_INLINE Lanes(int log2_count, bool is_across) : count(1 << log2_count), is_across(is_across) {
    const int thread = threadIdx.x, results = Threads >> log2_count;
    gap = is_across ? results : 1;
    lane = is_across ? (thread << log2_count) / Threads : thread & (count - 1);
    result = is_across ? thread & (results - 1) : thread >> log2_count;
  }

  template <class State> static GP_INLINE State from_warp(const State& state, int thread) {
    auto words = bit_cast<Words<State>>(state);
#pragma unroll
    for (uint32& word : words.at) word = __shfl_sync(~0u, word, thread & (warp - 1));
    return bit_cast<State>(words);
  }

  // Puts every thread's state in shared memory, where it stays until the next call.
  template <class State> static GP_INLINE const Words<State>* publish(const State& state) {
    __shared__ Words<State> board[Threads];
    __syncthreads();
    board[threadIdx.x] = bit_cast<Words<State>>(state);
    __syncthreads();
    return board;
  }

  template <class State> static GP_INLINE void merge_within_warp(State& state, int count) {
#pragma unroll 1
    for (int distance = 1; distance < count; distance *= 2) {
      state.merge(from_warp(state, threadIdx.x ^ distance));
    }
  }

  // Merges lanes that span several warps, whose totals pass through shared memory once.
  template <class State> GP_INLINE void merge_warps(State& state) const {
    __shared__ Words<State> totals[Threads / warp];
    const int thread = threadIdx.x, warps = count / warp;
    merge_within_warp(state, warp);
    __syncthreads();
    if (thread % warp == 0) totals[thread / warp] = bit_cast<Words<State>>(state);
    __syncthreads();
    state = bit_cast<State>(totals[(thread - lane) / warp + (thread & (warps - 1))]);
    merge_within_warp(state, warps);
  }

  // Leaves the total in every lane. Each merges in an order of its own, and so rounds in its own
  // way. With `Alike`, all end with the first lane's total, which takes a few more registers.
  template <bool Alike = false, class State> GP_INLINE void merge(State& state) const {
    if (!is_across) {
      count > warp ? merge_warps(state) : merge_within_warp(state, count);
      if (Alike && count > 1) state = from_warp(state, threadIdx.x - lane % warp);
      return;
    }
    static_assert(Threads >= 2 * warp, "the last merge must pass through shared memory");
#pragma unroll 1
    for (int distance = gap; distance < Threads; distance *= 2) {
      State other;
      if (distance < warp) {
        other = from_warp(state, threadIdx.x ^ distance);
      } else {
        const Words<State>* board = publish(state);
        const bool is_last = Alike && 2 * distance == Threads;
        if (is_last) state = bit_cast<State>(board[result]);
        other = bit_cast<State>(board[(is_last ? result : threadIdx.x) ^ distance]);
      }
      state.merge(other);
    }
  }

  // Returns `carry` merged with the earlier lanes' states, and merges all lanes' into `carry`.
  template <class State> GP_INLINE State scan(State state, State& carry) const {
    State before = carry;
    if (count == 1) {
      carry.merge(state);
      return before;
    }
    const int thread = threadIdx.x;
    const int span = gap * count;  // In threads, as are `group` and `place`.
    const int group = gap >= warp ? gap : span < warp ? span : warp;
    const int place = thread & (group - 1) & -gap;
#pragma unroll 1
    for (int distance = gap; distance < group; distance *= 2) {
      const State earlier = from_warp(state, thread - distance);
      if (place >= distance) state.merge(earlier);
    }
    const int last = thread - place + group - gap;
    if (group == span) {
      carry.merge(from_warp(state, last));
    } else {
      const Words<State>* board = publish(state);
      const int first = thread - lane * gap + group - gap;
#pragma unroll 1
      for (int each = first; each < first + span; each += group) {
        if (each == last) before = carry;
        carry.merge(bit_cast<State>(board[each]));
      }
    }
    const State earlier = from_warp(state, thread - gap);
    if (place) before.merge(earlier);
    return before;
  }
};

}  // namespace gp
