// CUDA's integer atomics and votes, for threads that run one at a time, and a block's shared memory.
template <class T> static T atomicAdd(T* place, T value) {
  const T old = *place;
  *place = old + value;
  return old;
}

template <class T> static void atomicMax(T* place, T value) {
  if (value > *place) *place = value;
}

template <class T> static T atomicCAS(T* place, T expected, T value) {
  const T old = *place;
  if (old == expected) *place = value;
  return old;
}

static void __syncwarp() {}

static int __clzll(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }

static int __popc(unsigned x) { return __builtin_popcount(x); }

// Like a shuffle, it waits for the whole block, and uses two boards in turn.
static unsigned __ballot_sync(unsigned, bool vote) {
  static unsigned boards[2][32];
  unsigned& board = boards[turns[threadIdx.x] ^= 1][threadIdx.x / 32];
  board = (threadIdx.x % 32 ? board : 0) | unsigned(vote) << threadIdx.x % 32;
  __syncthreads();
  return board;
}

static unsigned long long* memory;
