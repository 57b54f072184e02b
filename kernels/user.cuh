// What a user's source can rely on, as it can in CuPy's own kernels.
#pragma once
#include "base.cuh"

#ifdef __CUDACC_RTC__
#include <cupy/complex.cuh>
#include <cupy/carray.cuh>
#include <cupy/atomics.cuh>
#include <cupy/math_constants.h>
#else
#include <stddef.h>
#define __device__
#endif

namespace gp {

// Stands for CuPy's `_ind`, of which a fused kernel has only the size.
struct UserIndexer {
  ptrdiff_t count;
  GP_INLINE ptrdiff_t size() const { return count; }
};

}  // namespace gp
