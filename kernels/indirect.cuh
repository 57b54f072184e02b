// Operations on tables: memory that a kernel reaches at offsets which it computes.
#pragma once
#include "access.cuh"
#include "complex.cuh"
#include "integer.cuh"

namespace gp {

// Turns an index into an offset. One out of range sets `fault` and gives 0, which is safe to read.
template <class T> GP_INLINE int64 locate(BoolByte* fault, T index, int64 extent, int64 stride) {
  const int64 place = signbit(index) ? int64(index) + extent : int64(index);
  if (uint64(place) < uint64(extent)) return place * stride;
  *fault = true;
  return 0;
}

// The same for an index that is known to be in range.
template <class T> GP_INLINE int64 locate_unchecked(T index, int64 extent, int64 stride) {
  return (signbit(index) ? int64(index) + extent : int64(index)) * stride;
}

template <class T, class Offset> GP_INLINE T gather(const T* table, Offset offset) {
  return table[offset];
}

template <class T, class Offset>
GP_INLINE bool scatter(T* table, Offset offset, T value, bool is_wanted) {
  if (is_wanted) table[offset] = value;
  return is_wanted;
}

// Moves, whose operands `_ops/moves.py` describes. Each has a function that finds the Source of one
// element, or of a run of elements along a row of the loop.

// An iota's first value in a run, and how much it changes up to the last.
struct Span {
  int64 first, reach;
  GP_INLINE Span(int64 first, int64 reach = 0) : first(first), reach(reach) {}
};

// Offsets are unsigned, since their partial sums may wrap round.
template <class T, class I> struct Source {
  const T* table;
  Bits<I> offset;  // Of the first element.
  // If the run meets no edge, its elements are evenly spaced. It then starts at the same offset,
  // which takes fewer steps to find, and ends `reach` elements further on.
  bool is_linear;
  Bits<I> run_offset;
  I reach;
  bool is_fill;
  T fill;

  GP_INLINE const T* run() const { return global(table) + I(run_offset); }
  GP_INLINE T read() const {
    T value = fill;
    if (!is_fill) value = global(table)[I(offset)];
    return value;
  }
};

enum class Boundary { constant, edge, reflect, symmetric, wrap };

template <Boundary Mode, class T, class I, class... Rest>
GP_INLINE void shift_axes(Source<T, I>& source, Span coordinate, I shift, I extent, I stride, Rest... rest) {
  const auto holds = [&](Bits<I> place) { return place < Bits<I>(extent); };
  const I place = I(coordinate.first) + shift, reach = coordinate.reach;
  I inside = place;
  if constexpr (Mode == Boundary::constant) {
    source.is_fill |= !holds(place);
  } else if constexpr (Mode == Boundary::wrap) {
    inside += place < 0 ? extent : place >= extent ? -extent : 0;
  } else if constexpr (Mode == Boundary::edge) {
    inside = place < 0 ? 0 : place;
    inside = inside < extent - 1 ? inside : extent - 1;
  } else {
    constexpr int repeats = Mode == Boundary::symmetric;
    inside = place < 0 ? -repeats - place : place >= extent ? 2 * extent - 2 + repeats - place : place;
  }
  const Bits<I> moved = Bits<I>(inside) - Bits<I>(coordinate.first);
  source.offset += moved * stride;
  if constexpr (Mode == Boundary::wrap) {  // Any share of a roll may have wrapped round.
    source.is_linear &= !reach | holds(Bits<I>(inside) + reach);
    source.run_offset = source.offset;
  } else {
    source.is_linear &= holds(place) & holds(Bits<I>(place) + reach);
    source.run_offset += Bits<I>(shift) * stride;
  }
  if constexpr (sizeof...(rest) > 0) shift_axes<Mode>(source, rest...);
}

template <Boundary Mode, class T, class I, class... Rest>
GP_INLINE Source<T, I> find_shifted(const T* table, T fill, Span start, Span coordinate, I shift,
                                    Rest... rest) {
  const Bits<I> offset = start.first;
  Source<T, I> source = {table, offset, true, offset, I(start.reach), false, fill};
  shift_axes<Mode>(source, coordinate, shift, rest...);
  return source;
}

template <class T, class... Rest> GP_INLINE auto find_shift_constant(const T* table, T fill, Rest... rest) {
  return find_shifted<Boundary::constant>(table, fill, rest...);
}
template <class T, class... Rest> GP_INLINE auto find_shift_edge(const T* table, Rest... rest) {
  return find_shifted<Boundary::edge>(table, T(), rest...);
}
template <class T, class... Rest> GP_INLINE auto find_shift_reflect(const T* table, Rest... rest) {
  return find_shifted<Boundary::reflect>(table, T(), rest...);
}
template <class T, class... Rest> GP_INLINE auto find_shift_symmetric(const T* table, Rest... rest) {
  return find_shifted<Boundary::symmetric>(table, T(), rest...);
}
template <class T, class... Rest> GP_INLINE auto find_shift_wrap(const T* table, Rest... rest) {
  return find_shifted<Boundary::wrap>(table, T(), rest...);
}

template <class T, class I, class... Rest>
GP_INLINE void choose_part(Source<T, I>& source, Span coordinate, const T* table, Span start, I begin,
                           I excess, Rest... rest) {
  const bool is_reached = I(coordinate.first) >= begin;
  source.is_linear &= is_reached == (I(coordinate.first + coordinate.reach) >= begin);
  source.table = is_reached ? table : source.table;
  source.reach = is_reached ? I(start.reach) : source.reach;
  source.run_offset = source.offset = is_reached ? Bits<I>(start.first) - excess : source.offset;
  if constexpr (sizeof...(rest) > 0) choose_part(source, coordinate, rest...);
}

template <class T, class I, class... Rest>
GP_INLINE Source<T, I> find_join(const T* table, Span start, Span coordinate, const T* next,
                                 Span next_start, I begin, Rest... rest) {
  const Bits<I> offset = start.first;
  Source<T, I> source = {table, offset, true, offset, I(start.reach), false, T()};
  choose_part(source, coordinate, next, next_start, begin, rest...);
  return source;
}

template <class... All> GP_INLINE auto shift_constant(All... all) { return find_shift_constant(all...).read(); }
template <class... All> GP_INLINE auto shift_edge(All... all) { return find_shift_edge(all...).read(); }
template <class... All> GP_INLINE auto shift_reflect(All... all) { return find_shift_reflect(all...).read(); }
template <class... All> GP_INLINE auto shift_symmetric(All... all) { return find_shift_symmetric(all...).read(); }
template <class... All> GP_INLINE auto shift_wrap(All... all) { return find_shift_wrap(all...).read(); }
template <class... All> GP_INLINE auto join(All... all) { return find_join(all...).read(); }

// An iota over a run of `length` elements that starts `skipped` steps along the position's row.
// Past the row's end it has no meaning.
template <Access Mode, class Index, int Rank>
GP_INLINE Span span(int64 base, const Grid<Index, Rank>& grid, const Index (&strides)[Rank],
                    Index position, int skipped, int length) {
  const bool is_unit = Mode == Access::dense || Mode == Access::packed;
  const Bits<Index> step = Mode == Access::repeated ? 0 : is_unit ? 1 : strides[0];
  Bits<Index> offset = position;
  if constexpr (Mode != Access::dense) {
    offset = grid.split(position, 0) * step;
#pragma unroll
    for (int axis = 1; axis < Rank; ++axis) offset += Bits<Index>(grid.split(position, axis)) * strides[axis];
  }
  return {base + Index(offset + skipped * step), Index((length - 1) * step)};
}

// Loads a pack of a move's result. `find` takes the last three arguments of `span`.
// Most packs are adjacent in their table, and so need only their first element found.
template <int Width, bool MaySpanRows, class Index, int Rank, class Find>
GP_INLINE auto load_moved(const Grid<Index, Rank>& grid, Index position, Find find) {
  const auto whole = find(position, 0, Width);
  using T = decltype(whole.read());
  Pack<T, Width> pack;
  Index row = position;
  const bool is_in_row = !MaySpanRows || grid.split(row, 0) + Width <= Index(grid.axes[0].extent);
  if ((Width > 1) & is_in_row & whole.is_linear & (whole.reach == Width - 1)) {
    constexpr int chunk = Width * sizeof(T) > 16 ? 16 / sizeof(T) : Width;
    const T* first = whole.run();
    if (uint64(first) % (chunk * sizeof(T))) return load_from_row<Access::stepped, Width>(first, 1);
    Pack<Pack<T, chunk>, Width / chunk> chunks;
#pragma unroll
    for (int k = 0; k < Width / chunk; ++k) {
      chunks.at[k] = load_from_row<Access::packed, chunk>(first + k * chunk, 1);
    }
    return bit_cast<Pack<T, Width>>(chunks);
  }
#pragma unroll
  for (int k = 0; k < Width; ++k) {
    pack.at[k] = (MaySpanRows ? find(position + k, 0, 1) : find(position, k, 1)).read();
  }
  return pack;
}

// NumPy's order: NaN comes last, and complex numbers go by their real parts first.
template <class T> GP_INLINE bool sorts_before(T a, T b) {
  return less(a, b) || (isnan(b) && !isnan(a));
}
template <class T> GP_INLINE bool sorts_before(Complex<T> a, Complex<T> b) {
  const int a_nans = 2 * isnan(a.re) + isnan(a.im), b_nans = 2 * isnan(b.re) + isnan(b.im);
  if (a_nans != b_nans) return a_nans < b_nans;
  return less(a.re, b.re) || (!less(b.re, a.re) && less(a.im, b.im));
}

// Binary search. `Stored` and `T` differ only for bool, which is stored as a byte.
template <bool PastEquals, class Stored, class T>
GP_INLINE int64 bisect(const Stored* sorted, int64 count, T value) {
  int64 low = 0;
#pragma unroll 1
  while (low < count) {
    const int64 middle = (low + count) >> 1;
    const T there = sorted[middle];
    if (PastEquals ? !sorts_before(value, there) : sorts_before(there, value)) low = middle + 1;
    else count = middle;
  }
  return low;
}
template <class Stored, class T>
GP_INLINE int64 search_left(const Stored* sorted, int64 count, T value) {
  return bisect<false>(sorted, count, value);
}
template <class Stored, class T>
GP_INLINE int64 search_right(const Stored* sorted, int64 count, T value) {
  return bisect<true>(sorted, count, value);
}

}  // namespace gp
