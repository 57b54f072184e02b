// The loops of reductions and scans. The generated struct `P` supplies the steps.
//
// The swept axes are those that are reduced or scanned, and the others are kept. A row is all the
// elements at one kept position. The threads that share a row are its lanes. If rows are few, each
// is also split into parts, with a block for each part.
//
// Packs lie along the axis that is fastest in memory: a swept one, or a kept one if `P::is_across`.
// A reduction's result may feed later passes over the row. The row then has one block, and stays in
// registers if `P::is_resident`, and otherwise in the cache.
#pragma once
#include "access.cuh"
#include "batched.cuh"
#include "lanes.cuh"

namespace gp {

template <class Index, int KeptRank, int SweptRank> struct ReduceLoop {
  struct Strides { Index kept[KeptRank], swept[SweptRank]; };
  Grid<Index, KeptRank> kept;
  Grid<Index, SweptRank> swept;
  Index log2_lanes, parts, part_length, log2_merging_lanes;

  GP_INLINE Index offset(const Strides& strides, Index kept_at, Index swept_at) const {
    return kept.offset(kept_at, strides.kept) + swept.offset(swept_at, strides.swept);
  }
};

// Loads a pack of which only the first `count` elements exist.
template <Access Mode, int Width, class T, class Index>
GP_INLINE Pack<T, Width> load_part(const T* base, Index offset, Index stride, int count) {
  const T* first = global(base) + offset;
  if (count == Width) return load_from_row<Mode, Width>(first, stride);
  Pack<T, Width> pack = {};
#pragma unroll
  for (int k = 0; k < Width - 1; ++k) {
    if (k < count) pack.at[k] = first[k * stride];
  }
  return pack;
}

template <Access Mode, int Width, class Index>
GP_INLINE Pack<int64, Width> load_part(int64 base, Index offset, Index stride, int) {
  if (Mode == Access::packed) return aligned_positions<Width>(base + offset);
  Pack<int64, Width> pack;
#pragma unroll
  for (int k = 0; k < Width; ++k) pack.at[k] = base + offset + k * int64(stride);
  return pack;
}

template <Access Mode, int Width, class T, class Index>
GP_INLINE void store_part(T* base, Index offset, Index stride, int count, const Pack<T, Width>& pack) {
  T* first = global(base) + offset;
  if (Mode == Access::packed && count == Width) {
    constexpr int chunk = Width * sizeof(T) > 16 ? 16 / sizeof(T) : Width;
    const auto chunks = bit_cast<Pack<Pack<T, chunk>, Width / chunk>>(pack);
#pragma unroll
    for (int k = 0; k < Width / chunk; ++k) store_to_row<Access::packed>(first + k * chunk, chunks.at[k]);
    return;
  }
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    if (k < count) first[k * stride] = pack.at[k];
  }
}

template <class... Each> struct Passes { static constexpr int count = sizeof...(Each); };

template <class P> struct ReduceWalk {
  using Arguments = typename P::Arguments;
  using Index = typename P::Index;
  using Known = typename P::Known;
  using First = typename P::First;
  using Inputs = typename P::Inputs;
  using State = typename First::State;
  static constexpr int width = P::width, packs = P::packs;
  // A pack's extent along the kept axes, and along the swept ones.
  static constexpr int states = P::is_across ? width : 1, length = P::is_across ? 1 : width;

  const Arguments& a;
  const Lanes<P::threads> lanes;
  Index kept, begin, end;

  GP_INLINE ReduceWalk(const Arguments& a) : a(a), lanes(a.loops.log2_lanes, P::is_across) {
    kept = (Index(blockIdx.x) * (P::threads >> a.loops.log2_lanes) + lanes.result) * states;
    begin = Index(blockIdx.y) * a.loops.part_length;
    const Index rest = a.loops.swept.count - begin;
    end = begin + (rest < a.loops.part_length ? rest : a.loops.part_length);
  }

  GP_INLINE bool has_result() const { return kept < a.loops.kept.count; }

  // How many elements of the pack at this position exist.
  GP_INLINE int count_at(Index swept) const {
    if (swept >= end) return 0;
    return P::is_across || end - swept > width ? width : int(end - swept);
  }

  // Adds one pack to the states. `own` holds the inputs that the first pass does not read.
  template <class Pass>
  GP_INLINE void take(typename Pass::State (&state)[states], const Known (&known)[states],
                      const Inputs& inputs, const typename Pass::Own& own, Index swept,
                      int count) const {
    typename Pass::Outputs outputs = {};
#pragma unroll
    for (int k = 0; k < width; ++k) {
      if (k >= count) continue;
      typename Pass::template Terms<1> terms;
      Pass::compute(a, known[k % states], inputs, own, k, terms, 0, outputs);
      state[k % states].add(terms, swept + k % length);
    }
    Pass::store(a, kept, swept, count, outputs);
  }

  // Takes whole batches of packs from `first` on, and returns the position of the first pack left.
  template <class Pass>
  GP_INLINE Index take_batches(typename Pass::State (&state)[states], const Known (&known)[states],
                               Index first, Index step) const {
    constexpr int size = packs * length;
    typename Pass::Batched batched[states];
#pragma unroll 1
    for (; first + (packs - 1) * step + length <= end; first += packs * step) {
      Inputs inputs[packs];
      typename Pass::Own own[packs];
      load_batch<Pass>(inputs, own, first, step);
      typename Pass::template Terms<size> terms[states];
      typename Pass::Outputs outputs[packs] = {};
      Index positions[size];
#pragma unroll
      for (int each = 0; each < packs * width; ++each) {
        const int p = each / width, k = each % width, slot = each / states;
        Pass::compute(a, known[k % states], inputs[p], own[p], k, terms[k % states], slot, outputs[p]);
        positions[slot] = first + p * step + k % length;
      }
      bool is_admitted = true;
#pragma unroll
      for (int k = 0; k < states; ++k) is_admitted &= batched[k].admit(terms[k]);
      // A refused batch is read again, so an output that replaces an input is not stored until now.
      if (!is_admitted) break;
#pragma unroll
      for (int k = 0; k < states; ++k) batched[k].add(terms[k], positions);
#pragma unroll
      for (int p = 0; p < packs; ++p) Pass::store(a, kept, first + p * step, width, outputs[p]);
    }
#pragma unroll
    for (int k = 0; k < states; ++k) state[k] = batched[k].finish();
    return first;
  }

  template <class Pass>
  GP_INLINE void load_batch(Inputs (&inputs)[packs], typename Pass::Own (&own)[packs], Index first,
                            Index step) const {
#pragma unroll
    for (int p = 0; p < packs; ++p) {
      inputs[p] = P::load(a, kept, first + p * step, width);
      own[p] = Pass::load(a, kept, first + p * step, width);
    }
  }

  template <class Pass>
  GP_INLINE void stream(typename Pass::State (&state)[states], const Known (&known)[states]) const {
    const Index step = lanes.count * length;
    Index first = begin + lanes.lane * length;
    if constexpr (Pass::Batched::is_quicker && packs * length > 1) {
      first = take_batches<Pass>(state, known, first, step);
    } else {
#pragma unroll 1
      for (; first + (packs - 1) * step + length <= end; first += packs * step) {
        Inputs inputs[packs];
        typename Pass::Own own[packs];
        load_batch<Pass>(inputs, own, first, step);
#pragma unroll
        for (int p = 0; p < packs; ++p) take<Pass>(state, known, inputs[p], own[p], first + p * step, width);
      }
    }
    if constexpr (packs * length > 1) {
#pragma unroll 1
      for (; first < end; first += step) {
        const int count = count_at(first);
        take<Pass>(state, known, P::load(a, kept, first, count), Pass::load(a, kept, first, count),
                   first, count);
      }
    }
  }

  // The swept position of a thread's pack if `P::is_resident`. Each pack is then whole or absent.
  GP_INLINE Index place_of(int pack) const { return (lanes.lane + pack * lanes.count) * length; }

  template <class Source, class Loaded> GP_INLINE void load_all(Loaded (&loaded)[packs]) const {
#pragma unroll
    for (int p = 0; p < packs; ++p) {
      if (place_of(p) < end) loaded[p] = Source::load(a, kept, place_of(p), width);
    }
  }

  // Reduces this block's part of the row, and leaves the state in every lane. If a later pass reads
  // the result, all lanes must get the same bits.
  template <class Pass>
  GP_INLINE void fold(typename Pass::State (&state)[states], const Known (&known)[states],
                      const Inputs* resident = nullptr) const {
    if (has_result()) {
      if constexpr (P::is_resident) {
        typename Pass::Own own[packs];
        load_all<Pass>(own);
#pragma unroll
        for (int p = 0; p < packs; ++p) {
          if (place_of(p) < end) take<Pass>(state, known, resident[p], own[p], place_of(p), width);
        }
      } else {
        stream<Pass>(state, known);
      }
    }
    if constexpr (Pass::reduces) {
#pragma unroll
      for (int k = 0; k < states; ++k) {
        state[k].settle();
        lanes.template merge<(P::Passes::count > 1)>(state[k]);
      }
    }
  }

  template <class Pass> GP_INLINE void walk(Known (&known)[states], const Inputs* resident) const {
    typename Pass::State state[states];
#pragma unroll
    for (int k = 0; k < states; ++k) Pass::prepare(a, known[k]);
    fold<Pass>(state, known, resident);
#pragma unroll
    for (int k = 0; k < states; ++k) Pass::keep(state[k], known[k]);
  }

  template <class... Each> GP_INLINE void walk_all(Passes<Each...>, Known (&known)[states]) const {
    Inputs resident[packs];
    if (P::is_resident && has_result()) load_all<P>(resident);
    (walk<Each>(known, resident), ...);
  }

  GP_INLINE void reduce() const {
    Known known[states];
    walk_all(typename P::Passes(), known);
    if (lanes.lane || !has_result()) return;
    typename P::Outputs outputs = {};
#pragma unroll
    for (int k = 0; k < states; ++k) P::give(a, known[k], kept + k, outputs, k);
    P::store(a, kept, 0, states, outputs);
  }

  static GP_INLINE void give(const Arguments& a, const State& state, Index kept,
                             typename P::Outputs& outputs, int place) {
    Known known;
    First::keep(state, known);
    P::give(a, known, kept, outputs, place);
  }

  static GP_INLINE State& part_state(const Arguments& a, Index part, Index kept) {
    return global(static_cast<State*>(a.part_states))[part * a.loops.kept.count + kept];
  }

  GP_INLINE void reduce_part() const {
    State state[states];
    const Known nothing[states] = {};
    fold<First>(state, nothing);
    if (lanes.lane || !has_result()) return;
#pragma unroll
    for (int k = 0; k < states; ++k) part_state(a, blockIdx.y, kept + k) = state[k];
  }

  // Merges the states of a row's first `parts` parts.
  static GP_INLINE State merged(const Arguments& a, const Lanes<P::threads>& lanes, Index kept,
                                Index parts) {
    State state;
    if (kept < a.loops.kept.count) {
#pragma unroll 2
      for (Index part = lanes.lane; part < parts; part += lanes.count) {
        state.merge(State(part_state(a, part, kept)));
      }
    }
    lanes.merge(state);
    return state;
  }

  static GP_INLINE void merge_parts(const Arguments& a) {
    const Lanes<P::threads> lanes(a.loops.log2_merging_lanes, true);
    const Index kept = Index(blockIdx.x) * lanes.gap + lanes.result;
    const State state = merged(a, lanes, kept, a.loops.parts);
    if (lanes.lane || kept >= a.loops.kept.count) return;
    typename P::Outputs outputs = {};
    give(a, state, kept, outputs, 0);
    P::store(a, kept, 0, 1, outputs);
  }

  // A thread scans runs of consecutive elements. A run is one pack, or if `P::is_across`, the same
  // element of each of the thread's packs.
  GP_INLINE void scan() const {
    constexpr int runs = P::is_across ? width : packs, run_length = P::is_across ? packs : width;
    State carry[states];
    if constexpr (P::is_split) {
#pragma unroll
      for (int k = 0; k < states; ++k) carry[k] = merged(a, lanes, kept + k, blockIdx.y);
    }
    const Index tile = lanes.count * packs * length;
    const Index step = P::is_across ? 1 : lanes.count * width;
#pragma unroll 1
    for (Index start = begin; start < end; start += tile) {
      const Index first = start + lanes.lane * run_length;
      Inputs inputs[packs];
      typename P::Outputs outputs[packs] = {};
      int counts[packs];
#pragma unroll
      for (int p = 0; p < packs; ++p) counts[p] = has_result() ? count_at(first + p * step) : 0;
      if (counts[packs - 1] == width) {
#pragma unroll
        for (int p = 0; p < packs; ++p) inputs[p] = P::load(a, kept, first + p * step, width);
      } else {
#pragma unroll
        for (int p = 0; p < packs; ++p) inputs[p] = P::load(a, kept, first + p * step, counts[p]);
      }
#pragma unroll
      for (int run = 0; run < runs; ++run) {
        State state;
#pragma unroll
        for (int pass = 0; pass < 2; ++pass) {
          if (pass) state = lanes.scan(state, carry[run % states]);
#pragma unroll
          for (int each = 0; each < run_length; ++each) {
            const int p = P::is_across ? each : run, k = P::is_across ? run : each;
            typename First::Outputs none;
            typename First::template Terms<1> terms;
            if (k < counts[p]) {
              First::compute(a, Known(), inputs[p], {}, k, terms, 0, none);
              state.add(terms, 0);
            }
            if (pass) give(a, state, kept, outputs[p], k);
          }
        }
      }
#pragma unroll
      for (int p = 0; p < packs; ++p) P::store(a, kept, first + p * step, counts[p], outputs[p]);
    }
  }
};

}  // namespace gp
