// Copies many dense pieces into one array with one launch, since each launch costs more than a
// small piece does. A piece and the target have the same number of rows.
#pragma once
#include "access.cuh"

namespace gp {

// Sizes are in words. Row r of a piece goes to `start + r * pitch`.
template <int Capacity> struct Pieces {
  void* target;
  uint64 pitch, rows;
  struct { const void* source; uint64 start, length; } at[Capacity];
};

// Each row of the grid takes one piece.
template <class Word, int Threads, int Capacity>
GP_INLINE void copy_pieces(const Pieces<Capacity>& pieces) {
  const auto piece = pieces.at[blockIdx.y];
  const Word* source = global(static_cast<const Word*>(piece.source));
  Word* target = global(static_cast<Word*>(pieces.target)) + piece.start;
  const uint32 length = piece.length, count = length * pieces.rows;
  for (uint32 i = blockIdx.x * Threads + threadIdx.x; i < count; i += gridDim.x * Threads) {
    target[i / length * pieces.pitch + i % length] = source[i];
  }
}

}  // namespace gp
