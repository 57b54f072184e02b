"""Describes, as text, the kernels that an array waits for."""

from gparray._backends.cuda.listing import is_listed, list_source
from gparray._ops.user import labels
from gparray._runtime.array import Array
from gparray._runtime.profiling import count_traffic


def explain_array(x: Array) -> str:
    kernels = x._storage.list_kernels()
    if not kernels:
        return "No kernels: the array is in memory."
    summaries, sources = [], []
    for number, (program, given, loop, offsets) in enumerate(kernels, 1):
        read, written = count_traffic(program, given)
        summaries.append(
            f"Kernel {number} of {len(kernels)}: {', '.join(labels(program.operations()))}\n"
            f"  reads {read:,} bytes, writes {written:,}"
        )
        if x._backend.has_queue and is_listed(program, loop):
            summaries[-1] += "\n  is so small that the list kernel runs it, in place of its source"
        sources.append(f"// CUDA source of kernel {number}\n{list_source(program, loop, offsets)}")
    return "\n\n".join(["\n".join(summaries), *sources])
