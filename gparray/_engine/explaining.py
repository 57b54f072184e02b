"""The kernels that a value waits for, as text."""

from gparray._backends.cuda.listing import list_source
from gparray._engine.graph import graphs
from gparray._engine.storage import Storage
from gparray._engine.tracing import trace


def explain(storage: Storage) -> str:
    with graphs[storage.backend].lock:
        if storage.value.recipe is None:
            return "No kernels: the array is in memory."
        schedule, _, offsets, _ = trace(storage.backend, (storage.value,))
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
