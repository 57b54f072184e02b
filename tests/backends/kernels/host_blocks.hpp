// Runs a kernel whose threads cooperate. Each thread is a coroutine, and gives way at a barrier.
// A shuffle waits for the whole block, which suits kernels whose warps all shuffle together.
#include <setjmp.h>
#include <stdlib.h>
#include <ucontext.h>

#include <functional>

#define __global__
#define __launch_bounds__(...)
#define __shared__ static

static struct { unsigned x, y; } threadIdx, blockIdx, blockDim, gridDim;
// A context only starts each stack. Switching by jumps spares two system calls at each barrier.
static jmp_buf coroutines[1024], scheduler;
static unsigned started;
static std::function<void()> thread_body;
static unsigned finished;

static void switch_to(jmp_buf target, jmp_buf current) {
  if (!_setjmp(current)) _longjmp(target, 1);
}

static void __syncthreads() { switch_to(scheduler, coroutines[threadIdx.x]); }

// A coroutine serves its thread in every block, and waits here between them.
static void serve() {
  for (;; thread_body(), ++finished) __syncthreads();
}

static void start_coroutine() {
  constexpr size_t stack_bytes = 1 << 16;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = malloc(stack_bytes);
  context.uc_stack.ss_size = stack_bytes;
  makecontext(&context, serve, 0);
  threadIdx.x = started++;
  if (!_setjmp(scheduler)) setcontext(&context);
}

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
  while (started < threads) start_coroutine();
  thread_body = body;
  gridDim = {columns, rows}, blockDim = {threads, 1};
  for (unsigned block = 0; block < columns * rows; ++block) {
    blockIdx = {block % columns, block / columns};
    for (finished = 0; finished < threads;) {
      if (finished) abort();  // Some threads wait at a barrier that others never reach.
      for (threadIdx.x = 0; threadIdx.x < threads; ++threadIdx.x) {
        switch_to(coroutines[threadIdx.x], scheduler);
      }
    }
  }
}
