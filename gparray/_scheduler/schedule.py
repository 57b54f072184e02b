"""Orders a graph's kernels, and gives their results the buffers that nothing else needs."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from gparray._backends.base import Backend
from gparray._core.loop import LoopSpec
from gparray._core.program import Program
from gparray._scheduler.accesses import Access
from gparray._scheduler.graph_key import GraphKey, KeyNode, read_key
from gparray._scheduler.groups import FusionGroup, call_at
from gparray._scheduler.inlining import Inliner
from gparray._scheduler.merging import has_several_passes, is_full, merge_groups
from gparray._scheduler.programs import write_kernel


class Output(NamedTuple):
    node: int
    donor: int | None  # The node whose buffer it overwrites, or None if it needs a new one.
    is_temporary: bool  # Whether it is dead once the schedule has run.


@dataclass(eq=False)
class Task:
    """One kernel. Nodes, slots and scalars go by their numbers in the graph key."""

    program: Program
    loop: LoopSpec
    inputs: list[int]
    scalars: list[int]
    outputs: list[Output]
    slots: list[int]  # For the inputs, and then the outputs.
    finished: list[int] = field(default_factory=list)  # The nodes that no later task uses.


class Schedule(NamedTuple):
    tasks: list[Task]
    uses: list[tuple[int, int, int | None]]  # A node's number, and its entry in ``Inliner.uses``.
    # Whether it holds for all values of the key's symbols, and not just for those that it has now.
    fits_any_size: bool


def schedule_graph(backend: Backend, key: GraphKey) -> Schedule:
    """The kernels that compute the key's roots, in the order in which they should run."""
    graph = read_key(key)
    inliner, spare_bytes = Inliner(graph), _spare_bytes(backend)
    tasks, peak = _Scheduler(backend, graph.nodes, merge_groups(inliner.groups)).run()
    # The results of one kernel take their memory together, before any of its inputs is freed.
    large = {node for node in inliner.groups if node.is_live_out and node.nbytes > spare_bytes}
    if len(large) > 1:
        groups = merge_groups(inliner.groups, large)
        thrifty_tasks, thrifty_peak = _Scheduler(backend, graph.nodes, groups).run()
        if thrifty_peak + spare_bytes < peak:
            tasks = thrifty_tasks
    # Where memory is at stake, the order of the kernels depends on the exact sizes.
    has_choices = len(tasks) > 1 or len(large) > 1
    weighs_memory = has_choices and any(node.nbytes > spare_bytes for node in graph.nodes)
    uses = [(node.number, *use) for node, use in inliner.uses.items()]
    return Schedule(tasks, uses, inliner.fits_any_size and not weighs_memory)


def _spare_bytes(backend: Backend) -> int:
    """Memory that is too little to be worth saving."""
    return backend.retained_bytes // 4


class _Scheduler:
    def __init__(self, backend: Backend, nodes: list[KeyNode], groups: list[FusionGroup]) -> None:
        self._backend, self._nodes = backend, nodes
        self._computed = {call_at(access)[0] for group in groups for access in group.results}
        self._reads = {group: group.nodes_read() for group in groups}
        self._readers = Counter(node for each in self._reads.values() for node in each)
        # The nodes that are needed afterwards, by themselves or by a node that stays pending.
        self._lasting = {node for node in nodes if node.is_live_out}
        for node in reversed(nodes):
            if node in self._lasting and node not in self._computed:
                self._lasting.update(edge.node for edge in node.edges)
        self._stored = self._lasting | self._readers.keys()

    def run(self) -> tuple[list[Task], int]:
        """The tasks, and the most by which the memory in use grows while they run."""
        tasks, unfinished = [], set(self._nodes)
        unmade = set(self._computed)
        growth = peak = 0
        while self._reads:
            ready = [group for group, reads in self._reads.items() if reads.isdisjoint(unmade)]
            group = ready[0] if len(ready) == 1 else min(ready, key=self._priority)
            task, (fresh, freed) = self._task(group), self._memory_change(group)
            growth += sum(node.nbytes for node in fresh)
            peak, growth = max(peak, growth), growth - freed
            self._readers.subtract(self._reads.pop(group))
            unmade.difference_update(access.node for access in group.results)
            # The runtime lets go of all other nodes, so that memory returns as soon as it can.
            needed = unmade.union(*self._reads.values())
            needed.update(edge.node for node in unmade for edge in node.edges)
            if self._reads:
                task.finished = [node.number for node in unfinished - needed]
            unfinished &= needed
            tasks.append(task)
        return tasks, peak

    def _outputs(self, group: FusionGroup) -> list[Access]:
        return [
            each for each in group.results if each.node in self._stored and each.strides is not None
        ]

    def _dead_after(self, group: FusionGroup) -> list[KeyNode]:
        """What nothing reads after this group, if it goes next."""
        dead = (n for n in self._reads[group] if self._readers[n] == 1 and n not in self._lasting)
        return sorted(dead, key=lambda node: node.number)

    def _memory_change(self, group: FusionGroup) -> tuple[list[KeyNode], int]:
        """If the group goes next: the results that need new buffers, and the bytes it frees."""
        dead = self._dead_after(group)
        outputs = [each for each in self._outputs(group) if not self._take_donor(group, each, dead)]
        return [call_at(each)[0] for each in outputs], sum(node.nbytes for node in dead)

    def _priority(self, group: FusionGroup) -> tuple[int, int]:
        """For a low peak, groups that add little memory go first, then those that free the most."""
        fresh, freed = self._memory_change(group)
        taken = sum(node.nbytes for node in fresh)
        if taken <= max(freed, _spare_bytes(self._backend)):
            return 0, taken
        temporary = sum(node.nbytes for node in fresh if node not in self._lasting)
        return 1, -(freed + temporary) or taken

    def _take_donor(
        self, group: FusionGroup, output: Access, dead: list[KeyNode]
    ) -> KeyNode | None:
        """The node whose buffer the output goes into, if it needs no new one."""
        node, call = call_at(output)
        if call.is_in_place:
            return node.edges[-1].node
        if call.is_barrier or (not is_full(group, output) and has_several_passes(group)):
            return None
        donor = next((each for each in dead if group.can_overwrite(each, output)), None)
        if donor:
            dead.remove(donor)
        return donor

    def _task(self, group: FusionGroup) -> Task:
        kernel = write_kernel(group, self._outputs(group), self._backend.writes_in_order)
        dead, outputs = self._dead_after(group), []
        for access in kernel.outputs:
            node, donor = call_at(access)[0], self._take_donor(group, access, dead)
            number = donor.number if donor else None
            outputs.append(Output(node.number, number, not node.is_live_out))
        return Task(
            program=kernel.program,
            loop=kernel.loop,
            inputs=[access.node.number for access in kernel.inputs if access.node],
            scalars=kernel.scalars,
            outputs=outputs,
            slots=[access.slot for access in (*kernel.inputs, *kernel.outputs)],
        )
