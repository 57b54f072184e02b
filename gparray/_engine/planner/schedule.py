"""Orders a graph's kernels, and gives their results the buffers that nothing else needs."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from gparray._backends.base import Backend, Kernel
from gparray._core.loop import Loop, Sweep
from gparray._core.program import Program
from gparray._engine.planner.groups import has_several_passes, is_full, merge_pieces
from gparray._engine.planner.outline import Node, read_outline
from gparray._engine.planner.pieces import Pieces
from gparray._engine.planner.places import Place
from gparray._engine.planner.programs import write_kernel
from gparray._engine.planner.work import Work, call_at


@dataclass(eq=False)
class Task:
    """One kernel. Values, slots and scalars go by their numbers in the graph's trace."""

    backend: Backend
    program: Program
    loop: Loop | Sweep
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
        if isinstance(self.loop, Sweep):
            return self.backend.prepare_sweep(self.program, self.loop)
        return self.backend.prepare(self.program, self.loop)

    @property
    def operations(self) -> tuple[str, ...]:
        return tuple(step.operation for step in self.program.steps)


@dataclass(frozen=True, slots=True)
class Schedule:
    tasks: list[Task]
    uses: list[tuple[int, int, int | None]]  # As in Pieces, for values that stay pending.
    allocated_bytes: int
    temporary_bytes: int  # Of those, for values that nothing holds.
    peak_bytes: int  # The most by which the memory in use grows.


@lru_cache(maxsize=4096)
def plan(backend: Backend, is_call: bool, root_count: int, *outline: Any) -> Schedule:
    """``is_call`` says that the first root is a call that runs at once."""
    nodes = read_outline(root_count, outline)
    first = next(node for node in nodes if node.number == 0)
    pieces = Pieces(nodes, {edge.node for edge in first.edges} if is_call else ())
    schedule = _Scheduler(backend, nodes, pieces, merge_pieces(pieces.work)).schedule()
    # Results of one kernel take their memory together, before any of its inputs is freed.
    spare_bytes = _spare_bytes(backend)
    large = {node for node in pieces.work if node.is_wanted and node.nbytes > spare_bytes}
    if len(large) > 1:
        thrifty = _Scheduler(backend, nodes, pieces, merge_pieces(pieces.work, large)).schedule()
        if thrifty.peak_bytes + spare_bytes < schedule.peak_bytes:
            return thrifty
    return schedule


def _spare_bytes(backend: Backend) -> int:
    return backend.retained_bytes // 4


class _Scheduler:
    def __init__(
        self, backend: Backend, nodes: list[Node], pieces: Pieces, groups: list[Work]
    ) -> None:
        self._backend, self._nodes, self._pieces = backend, nodes, pieces
        self._reads = {group: group.nodes_read() for group in groups}
        self._readers = Counter(node for each in self._reads.values() for node in each)
        # What is needed afterwards, by itself or to compute a value that stays pending.
        self._lasting = {node for node in nodes if node.is_wanted}
        for node in reversed(nodes):
            if node in self._lasting and node not in pieces.work:
                self._lasting.update(edge.node for edge in node.edges)
        self._stored = self._lasting | self._readers.keys()

    def schedule(self) -> Schedule:
        tasks, unfinished = [], set(self._nodes)
        unmade = set(self._pieces.work)
        made: list[Node] = []
        growth = peak = 0
        while self._reads:
            ready = [group for group, reads in self._reads.items() if reads.isdisjoint(unmade)]
            group = ready[0] if len(ready) == 1 else min(ready, key=self._turn)
            task, (fresh, freed) = self._task(group), self._exchange(group)
            growth += sum(node.nbytes for node in fresh)
            peak, growth = max(peak, growth), growth - freed
            made += fresh
            self._readers.subtract(self._reads.pop(group))
            unmade.difference_update(place.node for place in group.results)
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
            sum(node.nbytes for node in made if not node.is_wanted),
            peak,
        )

    def _outputs(self, group: Work) -> list[Place]:
        return [
            each for each in group.results if each.node in self._stored and each.strides is not None
        ]

    def _spent(self, group: Work) -> list[Node]:
        """What nothing reads after this group, if it goes next."""
        spent = (n for n in self._reads[group] if self._readers[n] == 1 and n not in self._lasting)
        return sorted(spent, key=lambda node: node.number)

    def _exchange(self, group: Work) -> tuple[list[Node], int]:
        """If the group goes next: the results that need new buffers, and the bytes it frees."""
        spent = self._spent(group)
        outputs = [
            each for each in self._outputs(group) if not self._take_donor(group, each, spent)
        ]
        return [call_at(each)[0] for each in outputs], sum(node.nbytes for node in spent)

    def _turn(self, group: Work) -> tuple[int, int]:
        """For a low peak: first what takes little or gives more back, then what frees the most."""
        fresh, freed = self._exchange(group)
        taken = sum(node.nbytes for node in fresh)
        if taken <= max(freed, _spare_bytes(self._backend)):
            return 0, taken
        temporary = sum(node.nbytes for node in fresh if node not in self._lasting)
        return 1, -(freed + temporary) or taken

    def _take_donor(self, group: Work, output: Place, spent: list[Node]) -> Node | None:
        """The node whose buffer the output goes into, if it needs no new one."""
        node, recipe = call_at(output)
        if recipe.is_in_place:
            return node.edges[-1].node
        if recipe.is_solitary or (not is_full(group, output) and has_several_passes(group)):
            return None
        donor = next((each for each in spent if group.can_overwrite(each, output)), None)
        if donor:
            spent.remove(donor)
        return donor

    def _task(self, group: Work) -> Task:
        written = write_kernel(group, self._outputs(group), self._backend.writes_in_order)
        spent, outputs = self._spent(group), []
        for place in written.outputs:
            node, donor = call_at(place)[0], self._take_donor(group, place, spent)
            outputs.append((node.number, donor.number if donor else None, node.nbytes))
        arrays = [place for place in written.inputs if place.strides is not None]
        gathered = [step.dtype for step in written.program.steps if step.operation == "gather"]
        return Task(
            backend=self._backend,
            program=written.program,
            loop=written.loop,
            inputs=[place.node.number for place in written.inputs if place.node],
            scalars=written.scalars,
            outputs=outputs,
            slots=[place.slot for place in (*written.inputs, *written.outputs)],
            finished=[],
            bytes_read=sum(place.count(group.shape) * place.dtype.itemsize for place in arrays)
            + math.prod(group.shape) * sum(dtype.itemsize for dtype in gathered),
            bytes_written=sum(call_at(p)[0].nbytes for p in written.outputs or group.results),
        )
