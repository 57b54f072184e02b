// A stand-in for the CUDA driver. Device memory is host memory, and a kernel is a host function.
#include <cstddef>
#include <cstring>

using Kernel = void (*)(void** parameters, unsigned blocks_x, unsigned blocks_y, unsigned threads);

struct KernelNode {
  void* function;
  unsigned sizes[7];
  void** parameters;
  void* rest[3];
};

static void* const legacy_stream = reinterpret_cast<void*>(1);
static void* capturing = nullptr;
static bool is_spoilt = false;
static KernelNode captured;
static long long indexer[3];
static void* captured_parameters[2] = {nullptr, indexer};
static char pinned[4096];

#define EXPORTED extern "C" __attribute__((visibility("default")))

// The tests read and set these.
#pragma GCC visibility push(default)
extern "C" {
long long launches = 0, reads = 0, graphs = 0;
int next_status = 0;
int is_dry = 0;  // Whether kernels are only counted.
void* context = pinned;
}
#pragma GCC visibility pop

EXPORTED int cuLaunchKernel(void* function, unsigned x, unsigned y, unsigned z, unsigned threads,
                            unsigned threads_y, unsigned threads_z, unsigned shared_bytes,
                            void* stream, void** parameters, void** extra) {
  if (capturing && stream == capturing) {
    if (is_spoilt) return 901;
    captured = {function, {x, y, z, threads, threads_y, threads_z, 0}, captured_parameters, {}};
    std::memcpy(indexer, parameters[1], sizeof indexer);
    return 0;
  }
  if (const int status = next_status) return next_status = 0, status;
  if (context != pinned) return 201;
  const bool is_flat = z == 1 && threads_y == 1 && threads_z == 1 && !shared_bytes && !extra;
  if (stream != legacy_stream || !is_flat || !x || !y || y > 65535 || threads > 1024) return 1;
  ++launches;
  if (!is_dry) reinterpret_cast<Kernel>(function)(parameters, x, y, threads);
  return 0;
}

EXPORTED int cuCtxGetCurrent(void** current) { return *current = context, 0; }
EXPORTED int cuCtxSetCurrent(void* wanted) { return wanted != pinned; }
EXPORTED int cuMemHostAlloc(void** memory, size_t, unsigned) { return *memory = pinned, 0; }

EXPORTED int cuMemcpyDtoH_v2(void* target, const void* source, size_t count) {
  return ++reads, std::memcpy(target, source, count), 0;
}

EXPORTED int cuMemcpyHtoDAsync_v2(void* target, const void* source, size_t count, void* stream) {
  return std::memcpy(target, source, count), stream != legacy_stream;
}

EXPORTED int cuGetErrorName(int status, const char** name) {
  return *name = status == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_OTHER", 0;
}

EXPORTED int cuStreamBeginCapture_v2(void* stream, int) {
  return capturing ? 401 : (capturing = stream, 0);
}

EXPORTED int cuStreamEndCapture(void*, void** graph) {
  capturing = nullptr;
  if (is_spoilt) return is_spoilt = false, *graph = nullptr, 901;
  return ++graphs, *graph = &captured, 0;
}

EXPORTED int cuCtxSynchronize() { return capturing ? (is_spoilt = true, 900) : 0; }

EXPORTED int cuGraphGetNodes(void* graph, void** nodes, size_t*) { return *nodes = graph, 0; }
EXPORTED int cuGraphDestroy(void*) { return --graphs, 0; }

EXPORTED int cuGraphKernelNodeGetParams_v2(KernelNode* node, KernelNode* parameters) {
  return *parameters = *node, 0;
}
