// Runs a kernel whose threads cooperate. Each thread is a coroutine, and gives way at a barrier.
// A shuffle waits for the whole block, which suits kernels whose warps all shuffle together.
#include <stdlib.h>
#include <ucontext.h>

#include <functional>
#include <vector>

#define __global__
#define __launch_bounds__(...)
#define __shared__ static

static struct { unsigned x, y; } threadIdx, blockIdx, gridDim;
static std::vector<ucontext_t> coroutines;
static ucontext_t scheduler;
static std::function<void()> thread_body;
static unsigned finished;

static void __syncthreads() { swapcontext(&coroutines[threadIdx.x], &scheduler); }

static bool __syncthreads_or(bool vote) {
  static bool any;
  any = false;
  __syncthreads();
  any |= vote;
  __syncthreads();
  const bool result = any;
  __syncthreads();
  return result;
}

// Two boards in turn, so that a thread that runs ahead cannot spoil what others have yet to read.
static unsigned char turns[1024];
static unsigned __shfl_sync(unsigned, unsigned value, int lane) {
  static unsigned boards[2][1024];
  unsigned* board = boards[turns[threadIdx.x] ^= 1];
  board[threadIdx.x] = value;
  __syncthreads();
  return board[threadIdx.x / 32 * 32 + lane];
}

static void run_grid(unsigned columns, unsigned rows, unsigned threads, std::function<void()> body) {
  constexpr size_t stack_bytes = 1 << 16;
  static std::vector<char> stacks;
  stacks.resize(threads * stack_bytes);
  coroutines.resize(threads);
  thread_body = body;
  gridDim = {columns, rows};
  for (unsigned block = 0; block < columns * rows; ++block) {
    blockIdx = {block % columns, block / columns};
    for (unsigned thread = 0; thread < threads; ++thread) {
      ucontext_t& coroutine = coroutines[thread];
      getcontext(&coroutine);
      coroutine.uc_stack.ss_sp = &stacks[thread * stack_bytes];
      coroutine.uc_stack.ss_size = stack_bytes;
      coroutine.uc_link = &scheduler;
      makecontext(&coroutine, [] { thread_body(), ++finished; }, 0);
    }
    for (finished = 0; finished < threads;) {
      if (finished) abort();  // Some threads wait at a barrier that others never reach.
      for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
        swapcontext(&scheduler, &coroutines[threadIdx.x]);
      }
    }
  }
}
