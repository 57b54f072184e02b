"""Orders a graph's kernels, and gives their results the buffers that nothing else needs."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from gparray._backends.base import Backend, Kernel
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.program import Program
from gparray._scheduler.accesses import Access
from gparray._scheduler.graph_key import KeyNode, read_key
from gparray._scheduler.groups import FusionGroup, call_at
from gparray._scheduler.inlining import Inliner
from gparray._scheduler.merging import has_several_passes, is_full, merge_groups
from gparray._scheduler.programs import write_kernel


@dataclass(eq=False)
class Task:
    """One kernel. Values, slots and scalars go by their numbers in the graph's trace."""

    backend: Backend
    program: Program
    loop: Loop | ReduceLoop
    inputs: list[int]
    scalars: list[int]
    # Each output's value, the value whose buffer it takes or else None, and its size.
    outputs: list[tuple[int, int | None, int]]
    slots: list[int]  # For the inputs, and then the outputs.
    finished: list[int]  # Values that no later task uses.
    bytes_read: int
    bytes_written: int

    @cached_property
    def kernel(self) -> Kernel:
        if isinstance(self.loop, ReduceLoop):
            return self.backend.prepare_reduction(self.program, self.loop)
        return self.backend.prepare(self.program, self.loop)

    @property
    def operations(self) -> tuple[str, ...]:
        return tuple(step.operation for step in self.program.steps)


@dataclass(frozen=True, slots=True)
class Schedule:
    tasks: list[Task]
    uses: list[tuple[int, int, int | None]]  # As in Inliner, for values that stay pending.
    allocated_bytes: int
    temporary_bytes: int  # Of those, for values that nothing holds.
    peak_bytes: int  # The most by which the memory in use grows.


@lru_cache(maxsize=4096)
def plan(backend: Backend, is_call: bool, root_count: int, *key: Any) -> Schedule:
    """``is_call`` says that the first root is a call that runs at once."""
    nodes = read_key(root_count, key)
    first = next(node for node in nodes if node.number == 0)
    pieces = Inliner(nodes, {edge.node for edge in first.edges} if is_call else ())
    schedule = _Scheduler(backend, nodes, pieces, merge_groups(pieces.work)).schedule()
    # Results of one kernel take their memory together, before any of its inputs is freed.
    spare_bytes = _spare_bytes(backend)
    large = {node for node in pieces.work if node.is_live_out and node.nbytes > spare_bytes}
    if len(large) > 1:
        thrifty = _Scheduler(backend, nodes, pieces, merge_groups(pieces.work, large)).schedule()
        if thrifty.peak_bytes + spare_bytes < schedule.peak_bytes:
            return thrifty
    return schedule


def _spare_bytes(backend: Backend) -> int:
    return backend.retained_bytes // 4


class _Scheduler:
    def __init__(
        self, backend: Backend, nodes: list[KeyNode], pieces: Inliner, groups: list[FusionGroup]
    ) -> None:
        self._backend, self._nodes, self._pieces = backend, nodes, pieces
        self._reads = {group: group.nodes_read() for group in groups}
        self._readers = Counter(node for each in self._reads.values() for node in each)
        # What is needed afterwards, by itself or to compute a value that stays pending.
        self._lasting = {node for node in nodes if node.is_live_out}
        for node in reversed(nodes):
            if node in self._lasting and node not in pieces.work:
                self._lasting.update(edge.node for edge in node.edges)
        self._stored = self._lasting | self._readers.keys()

    def schedule(self) -> Schedule:
        tasks, unfinished = [], set(self._nodes)
        unmade = set(self._pieces.work)
        made: list[KeyNode] = []
        growth = peak = 0
        while self._reads:
            ready = [group for group, reads in self._reads.items() if reads.isdisjoint(unmade)]
            group = ready[0] if len(ready) == 1 else min(ready, key=self._turn)
            task, (fresh, freed) = self._task(group), self._exchange(group)
            growth += sum(node.nbytes for node in fresh)
            peak, growth = max(peak, growth), growth - freed
            made += fresh
            self._readers.subtract(self._reads.pop(group))
            unmade.difference_update(access.node for access in group.results)
            # The trace lets go of all else, so that memory returns as soon as it can.
            needed = unmade.union(*self._reads.values())
            needed.update(edge.node for node in unmade for edge in node.edges)
            if self._reads:
                task.finished = [node.number for node in unfinished - needed]
            unfinished &= needed
            tasks.append(task)
        return Schedule(
            tasks,
            [(node.number, *use) for node, use in self._pieces.uses.items()],
            sum(node.nbytes for node in made),
            sum(node.nbytes for node in made if not node.is_live_out),
            peak,
        )

    def _outputs(self, group: FusionGroup) -> list[Access]:
        return [
            each for each in group.results if each.node in self._stored and each.strides is not None
        ]

    def _dead_after(self, group: FusionGroup) -> list[KeyNode]:
        """What nothing reads after this group, if it goes next."""
        dead = (n for n in self._reads[group] if self._readers[n] == 1 and n not in self._lasting)
        return sorted(dead, key=lambda node: node.number)

    def _exchange(self, group: FusionGroup) -> tuple[list[KeyNode], int]:
        """If the group goes next: the results that need new buffers, and the bytes it frees."""
        dead = self._dead_after(group)
        outputs = [each for each in self._outputs(group) if not self._take_donor(group, each, dead)]
        return [call_at(each)[0] for each in outputs], sum(node.nbytes for node in dead)

    def _turn(self, group: FusionGroup) -> tuple[int, int]:
        """For a low peak: first what takes little or gives more back, then what frees the most."""
        fresh, freed = self._exchange(group)
        taken = sum(node.nbytes for node in fresh)
        if taken <= max(freed, _spare_bytes(self._backend)):
            return 0, taken
        temporary = sum(node.nbytes for node in fresh if node not in self._lasting)
        return 1, -(freed + temporary) or taken

    def _take_donor(
        self, group: FusionGroup, output: Access, dead: list[KeyNode]
    ) -> KeyNode | None:
        """The node whose buffer the output goes into, if it needs no new one."""
        node, spec = call_at(output)
        if spec.is_in_place:
            return node.edges[-1].node
        if spec.is_barrier or (not is_full(group, output) and has_several_passes(group)):
            return None
        donor = next((each for each in dead if group.can_overwrite(each, output)), None)
        if donor:
            dead.remove(donor)
        return donor

    def _task(self, group: FusionGroup) -> Task:
        written = write_kernel(group, self._outputs(group), self._backend.writes_in_order)
        dead, outputs = self._dead_after(group), []
        for access in written.outputs:
            node, donor = call_at(access)[0], self._take_donor(group, access, dead)
            outputs.append((node.number, donor.number if donor else None, node.nbytes))
        arrays = [access for access in written.inputs if access.strides is not None]
        gathered = [step.dtype for step in written.program.steps if step.operation == "gather"]
        return Task(
            backend=self._backend,
            program=written.program,
            loop=written.loop,
            inputs=[access.node.number for access in written.inputs if access.node],
            scalars=written.scalars,
            outputs=outputs,
            slots=[access.slot for access in (*written.inputs, *written.outputs)],
            finished=[],
            bytes_read=sum(access.count(group.shape) * access.dtype.itemsize for access in arrays)
            + math.prod(group.shape) * sum(dtype.itemsize for dtype in gathered),
            bytes_written=sum(call_at(p)[0].nbytes for p in written.outputs or group.results),
        )
