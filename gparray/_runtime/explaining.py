"""The kernels that a value waits for, as text."""

from gparray._backends.cuda.listing import list_source
from gparray._runtime.graph import graphs
from gparray._runtime.keys import find_schedule
from gparray._runtime.strided import Array


def explain_array(x: Array) -> str:
    storage = x._storage
    with graphs[storage.backend].lock:
        if storage.value.spec is None:
            return "No kernels: the array is in memory."
        schedule, _, offsets, _ = find_schedule(storage.backend, (storage.value,))
    tasks = schedule.tasks
    summaries = [
        f"Kernel {number} of {len(tasks)}: {', '.join(task.operations)}\n"
        f"  reads {task.bytes_read:,} bytes, writes {task.bytes_written:,}"
        for number, task in enumerate(tasks, 1)
    ]
    sources = [
        f"// CUDA source of kernel {number}\n"
        + list_source(task.program, task.loop, [offsets[slot] for slot in task.slots])
        for number, task in enumerate(tasks, 1)
    ]
    return "\n\n".join(["\n".join(summaries), *sources])
