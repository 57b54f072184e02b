// CUDA's integer atomics, for threads that run one at a time, and a block's shared memory.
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

static int __clzll(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }

static unsigned long long* memory;
