// The list kernel interprets a list of statements, with a barrier after each.
//
// One block runs a list of tiny statements. Any number of blocks can run a list of just one.
// launch/statements.pyx and codegen/list_kernel.py write the structs below.
#pragma once
#include "access.cuh"
#include "lanes.cuh"
#include "reducers.cuh"

namespace gp::list {

// Every value is held as its bits, extended with zeros.
template <class T> GP_INLINE T typed(uint64 bits) {
  if constexpr (is_same<T, bool>) return bits != 0;
  else return bit_cast<T>(Bits<T>(bits));
}
template <class T> GP_INLINE uint64 untyped(T x) {
  if constexpr (is_same<T, bool>) return x;
  else return bits_of(x);
}

// An operand in memory has its size in bytes for a kind.
enum Kind : uint8 {
  number = 0,  // A scalar or an iota, whose address is its value.
  total = 16,  // A result of the statement before.
};
enum Summed : uint8 { not_summed, as_float32, as_float64 };

// Its inputs and outputs follow it, and then its steps. The fastest axis comes first.
struct Statement {
  uint32 count, extents[2];
  uint8 inputs, outputs, steps;
  // If it is summed, it has no outputs, and each run of `length` values of `term` gives a total.
  Summed summed;
  uint32 length;
  uint8 term, log2_lanes;
  uint16 words;  // The size of all this.
};

struct Operand {
  uint64 base;
  int32 strides[3];
  uint8 kind, value;  // An output stores this value.
};

// Its result is the next value, after the inputs and the earlier steps.
struct alignas(4) Step { uint8 operation, a, b, c; };

struct Place {
  uint32 at[3];

  GP_INLINE Place(const Statement& statement, uint32 position) : at{position, 0, 0} {
    if (statement.extents[0] == statement.count) return;
    const uint32 row = position / statement.extents[0];
    at[0] = position - row * statement.extents[0];
    at[2] = row / statement.extents[1];
    at[1] = row - at[2] * statement.extents[1];
  }

  GP_INLINE uint64 address(const Operand& operand) const {
    return operand.base + int64(int32(at[0])) * operand.strides[0] +
           int64(int32(at[1])) * operand.strides[1] + int64(int32(at[2])) * operand.strides[2];
  }
};

template <class T> GP_INLINE T& memory_at(uint64 address) {
  return *global(reinterpret_cast<T*>(address));
}

GP_INLINE uint64 load(uint64 address, uint8 kind, const uint64* total_here) {
  if (kind == 8) return memory_at<uint64>(address);
  if (kind == number) return address;
  if (kind == 4) return memory_at<uint32>(address);
  if (kind == total) return *total_here;
  return kind == 1 ? memory_at<uint8>(address) : memory_at<uint16>(address);
}

GP_INLINE void store(uint64 address, uint8 kind, uint64 value) {
  if (kind == 8) memory_at<uint64>(address) = value;
  else if (kind == 4) memory_at<uint32>(address) = value;
  else if (kind == 1) memory_at<uint8>(address) = value;
  else memory_at<uint16>(address) = value;
}

// Adds in the order of a small reduction's own kernel, and so gives the same bits.
template <class T, int Threads>
GP_INLINE void sum_terms(const Statement& statement, const uint64* terms, uint64* totals) {
  const Lanes<Threads> lanes(statement.log2_lanes, false);
  const uint32 length = statement.length, first = lanes.result * length;
  Sum<T, int32> sum;
  if (first < statement.count) {
#pragma unroll 1
    for (uint32 k = lanes.lane; k < length; k += lanes.count) sum.add(typed<T>(terms[first + k]), k);
  }
  sum.settle();
  lanes.merge(sum);
  if (!lanes.lane) totals[lanes.result] = untyped(sum.result());
}

// `P` gives the sizes, and `apply`, which computes one step. A list's first word is its length.
template <class P> GP_INLINE void run(const uint64 (&given)[P::words]) {
  __shared__ uint64 words[P::words], terms[P::terms], totals[P::threads];
  const uint32 length = given[0];
#pragma unroll 1
  for (uint32 k = threadIdx.x; k < length; k += P::threads) words[k] = given[k];

  uint64 values[P::values];
#pragma unroll 1
  for (uint32 next = 1; next < length;) {
    __syncthreads();
    const Statement statement = *reinterpret_cast<const Statement*>(words + next);
    const auto* inputs = reinterpret_cast<const Operand*>(words + next + sizeof(Statement) / 8);
    const Operand* outputs = inputs + statement.inputs;
    const auto* steps = reinterpret_cast<const Step*>(outputs + statement.outputs);
    next += statement.words;

    const uint32 first = blockIdx.x * P::threads + threadIdx.x, gap = gridDim.x * P::threads;
#pragma unroll 1
    for (uint32 position = first; position < statement.count; position += gap) {
      const Place place(statement, position);
      const uint64* total_here = totals + threadIdx.x;
      // Loads start in pairs, since each takes as long as several steps.
#pragma unroll 1
      for (int k = 0; k < statement.inputs; k += 2) {
        const Operand &a = inputs[k], &b = inputs[k + (k + 1 < statement.inputs)];
        const uint64 a_value = load(place.address(a), a.kind, total_here);
        const uint64 b_value = load(place.address(b), b.kind, total_here);
        values[k] = a_value;
        values[k + 1] = b_value;
      }
#pragma unroll 1
      for (int k = 0; k < statement.steps; ++k) {
        const Step step = steps[k];
        values[statement.inputs + k] =
            P::apply(step.operation, values[step.a], values[step.b], values[step.c]);
      }
#pragma unroll 1
      for (int k = 0; k < statement.outputs; ++k) {
        store(place.address(outputs[k]), outputs[k].kind, values[outputs[k].value]);
      }
      if (statement.summed) terms[position] = values[statement.term];
    }

    if (statement.summed) {
      __syncthreads();
      if (statement.summed == as_float64) sum_terms<double, P::threads>(statement, terms, totals);
      else sum_terms<float, P::threads>(statement, terms, totals);
    }
  }
}

}  // namespace gp::list
