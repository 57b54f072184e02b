// Copies many dense parts into one array with one launch, since each launch costs more than a
// small part does. A part and the target have the same number of rows.
#pragma once
#include "access.cuh"

namespace gp {

// Where a part goes, in bytes: row r of part n starts at `origin + n * length + r * pitch`. Adjacent
// parts of equal length thus have the same Place, which the host need only repeat.
struct Place { int64 origin, length; };

// Row y of the grid copies part `first + y`. `sources` holds the parts' addresses, then their Places.
template <class Word, int Threads>
GP_INLINE void copy_parts(const void* const* sources, int64 first, char* whole, int64 pitch,
                          int64 rows) {
  const Place place = reinterpret_cast<const Place*>(sources + gridDim.y)[blockIdx.y];
  const int64 start = place.origin + (first + blockIdx.y) * place.length;
  const Word* source = global(static_cast<const Word*>(sources[blockIdx.y]));
  Word* target = global(reinterpret_cast<Word*>(whole + start));
  const uint64 step = pitch / sizeof(Word);
  const uint32 length = place.length / sizeof(Word), count = length * rows;
  for (uint32 i = blockIdx.x * Threads + threadIdx.x; i < count; i += gridDim.x * Threads) {
    target[i / length * step + i % length] = source[i];
  }
}

}  // namespace gp
