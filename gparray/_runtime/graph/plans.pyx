"""Caches a plan for each graph key, and runs it. A plan is a schedule in compiled form.

A plan refers to the subgraph's numbers by their symbols, so it serves all sizes with the same key.
Where the scheduler had to compute with the numbers themselves, they are part of the key too.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.contextvars cimport get_value

from gparray._backends.launcher cimport SCALAR_BYTES, Launcher, Operands
from gparray._core.loop_nest cimport LoopNest, reserve, reserve_ints, to_tuple
from gparray._runtime.graph.nodes cimport kind_of
from gparray._runtime.graph.keys cimport EXTENT, OFFSET, STRIDE
from gparray._runtime.graph.siblings cimport find_siblings

from gparray._core.settings import is_fusing
from gparray._runtime import profiling
from gparray._runtime.graph.history import Chain
from gparray._scheduler.graph_key import GraphKey
from gparray._scheduler.schedule import schedule_graph

cdef Py_ssize_t _MOST_PLANS = 4096
# The list kernel may make a plan's first run, and then it is the second that waits.
cdef int _PREPARED_RUNS = 2
cdef object _is_fusing = is_fusing
cdef object _NEEDS_VALUES = object()
cdef list _open_profiles = profiling.active
cdef list _spare_subgraphs = []

cdef enum:
    _MOST_OPERANDS = 512


@cython.final
cdef class Task:
    """One kernel of a plan. Nodes, slots and scalars go by their numbers in the subgraph."""

    cdef object program
    cdef list memory
    cdef LoopNest nest
    cdef Launcher launcher
    cdef int* symbols  # For each of the nest's given numbers, or NULL if they are fixed.
    cdef int input_count, output_count, scalar_count, finished_count
    cdef int* inputs
    cdef int* outputs
    cdef int* donors  # For each output, the node whose buffer it takes, or -1.
    cdef int* are_temporary
    cdef int* slots
    cdef int* scalars
    cdef int* finished

    def __init__(self, task):
        cdef list memory = []
        self.program, self.memory, self.nest = task.program, memory, LoopNest.of(task.loop)
        self.input_count, self.inputs = len(task.inputs), reserve_ints(memory, task.inputs)
        self.output_count = len(task.outputs)
        self.outputs = reserve_ints(memory, [output.node for output in task.outputs])
        donors = [-1 if output.donor is None else output.donor for output in task.outputs]
        self.donors = reserve_ints(memory, donors)
        self.are_temporary = reserve_ints(memory, [each.is_temporary for each in task.outputs])
        self.slots = reserve_ints(memory, task.slots)
        self.scalar_count, self.scalars = len(task.scalars), reserve_ints(memory, task.scalars)
        self.finished_count, self.finished = len(task.finished), reserve_ints(memory, task.finished)
        if max(len(task.slots), self.scalar_count) > _MOST_OPERANDS:
            raise ValueError(f"a kernel cannot take more than {_MOST_OPERANDS} operands")

    cdef int find_symbols(self, Subgraph subgraph) except -1:
        cdef LoopNest nest = self.nest
        cdef int rank = nest.given_rank, place, kind
        self.symbols = <int*>reserve(self.memory, nest.given_length * sizeof(int))
        for place in range(nest.given_length):
            kind = EXTENT if place < rank else STRIDE if (place - rank) % (rank + 1) else OFFSET
            self.symbols[place] = _symbol_of(subgraph, kind, nest.given[place])
        return 0

    cdef void bind(self, Subgraph subgraph) noexcept:
        """Gives the loop this subgraph's numbers."""
        cdef Index* values = <Index*>subgraph.values.data
        cdef Index* given = self.nest.given
        cdef bint has_changed = False
        cdef int place
        if self.symbols == NULL:
            return
        for place in range(self.nest.given_length):
            has_changed |= given[place] != values[self.symbols[place]]
            given[place] = values[self.symbols[place]]
        if has_changed:
            self.nest.arrange()
            if self.launcher is not None:
                self.launcher.is_stale = True


cdef int _symbol_of(Subgraph subgraph, int kind, Index value) except -1:
    cdef int symbol = subgraph.find(kind, value)
    assert symbol >= 0, f"a schedule for any size holds {value}, which is not in its key"
    return symbol


@cython.final
cdef class Plan:
    def __init__(self, schedule, Subgraph subgraph):
        self.tasks, self.memory = [Task(task) for task in schedule.tasks], []
        if schedule.fits_any_size:
            for task in self.tasks:
                (<Task>task).find_symbols(subgraph)
        self.use_count = len(schedule.uses)
        self.uses = <Use*>reserve(self.memory, self.use_count * sizeof(Use))
        for place, (number, count, element) in enumerate(schedule.uses):
            symbol = -1
            if element is not None and schedule.fits_any_size:
                symbol = _symbol_of(subgraph, OFFSET, element)
            self.uses[place] = Use(number, count, element is not None, symbol, element or 0)

    cdef Index new_bytes(self, Subgraph subgraph, bint only_temporary) noexcept:
        """What a run allocates: all of it, or just for the nodes that are dead afterwards."""
        cdef double total = 0
        cdef int place
        cdef Task task
        for task in self.tasks:
            for place in range(task.output_count):
                if task.donors[place] < 0 and (task.are_temporary[place] or not only_temporary):
                    total += (<Node>subgraph.nodes[task.outputs[place]]).nbytes
        return <Index>min(total, 2.0**61)


cdef Subgraph open_subgraph():
    """An empty subgraph, for ``close_subgraph`` to take back."""
    return _spare_subgraphs.pop() if _spare_subgraphs else Subgraph.__new__(Subgraph)


cdef int close_subgraph(Subgraph subgraph) except -1:
    del subgraph.nodes[:]
    _spare_subgraphs.append(subgraph)
    return 0


cdef Plan find_plan(Graph graph, Subgraph subgraph, list roots, bint is_call):
    """Fills the subgraph from distinct, pending roots, and finds or makes its plan.

    ``is_call`` says that the first root is a call that runs at once.
    """
    cdef bytes key = _key_of(graph, subgraph, _collect(graph, subgraph, roots), is_call)
    cdef Plan plan = _cached_plan(graph, subgraph, key)
    return _make_plan(graph, subgraph, key) if plan is None else plan


cdef Plan choose_plan(Graph graph, Subgraph subgraph, list roots, bint is_call):
    """As ``find_plan``, but None if the roots are to run in pieces."""
    cdef bytes key = _key_of(graph, subgraph, _collect(graph, subgraph, roots), is_call)
    return _admitted_plan(graph, subgraph, key, False)


cdef Plan choose_piece(Graph graph, Subgraph subgraph, Node root, bint is_call):
    """The plan for a few calls, or None if they must be cut further. One call always has a plan."""
    subgraph.collect(graph, [root])
    return _admitted_plan(graph, subgraph, _key_of(graph, subgraph, 1, is_call), True)


cdef inline int _collect(Graph graph, Subgraph subgraph, list roots) except -1:
    """Adds the reductions that can share a pass to the roots, and gives the number of both."""
    cdef int reductions = subgraph.collect(graph, roots)
    if 0 < reductions < graph.reduction_count:
        roots = roots + find_siblings(graph, subgraph)
        subgraph.collect(graph, roots)
    return len(roots)


cdef inline bytes _key_of(Graph graph, Subgraph subgraph, int root_count, bint is_call):
    subgraph.describe(graph, root_count, is_call)
    return PyBytes_FromStringAndSize(subgraph.key.data, subgraph.key.length)


cdef inline Plan _cached_plan(Graph graph, Subgraph subgraph, bytes key):
    plan = graph.plans.get(key)
    if plan is _NEEDS_VALUES:
        plan = graph.plans.get(_with_values(key, subgraph))
    return <Plan>plan


cdef Plan _admitted_plan(Graph graph, Subgraph subgraph, bytes key, bint is_piece):
    cdef Plan plan = _cached_plan(graph, subgraph, key)
    if plan is not None and plan.is_admitted:
        return plan
    cdef Node node
    cdef int novelty = 0
    cdef list calls = [node for node in subgraph.nodes if node.spec is not None]
    for node in subgraph.nodes:
        novelty = max(novelty, node.novelty)
    kinds, inner_bytes = [kind_of(node) for node in calls], sum([node.nbytes for node in calls[1:]])
    chain = Chain(hash(key), (<Node>calls[0]).serial, kinds, inner_bytes, novelty, is_piece)
    if len(calls) > 1 and (is_piece or _can_be_cut(graph, subgraph)):
        if not graph.history.admits(chain):
            return None
    if plan is None:
        plan = _make_plan(graph, subgraph, key)
    if graph.history.note_plan(chain, [(<Task>task).program for task in plan.tasks]):
        for node in calls:
            node.novelty = novelty + 1
    plan.is_admitted = True
    return plan


cdef bint _can_be_cut(Graph graph, Subgraph subgraph) except -1:
    """False if pieces could store a temporary that dwarfs the arrays, as a broadcast can."""
    cdef Index largest_array = 0, largest_temporary = 0
    cdef Node node
    for node in subgraph.nodes:
        if node.spec is None or node.is_held or not node.inner_readers:
            largest_array = max(largest_array, node.nbytes)
        else:
            largest_temporary = max(largest_temporary, node.nbytes)
    return largest_temporary <= graph.retained_bytes or largest_temporary // 8 <= largest_array


cdef bytes _with_values(bytes key, Subgraph subgraph):
    return key + PyBytes_FromStringAndSize(subgraph.values.data, subgraph.values.length)


cdef Plan _make_plan(Graph graph, Subgraph subgraph, bytes key):
    cdef Node node
    programs = [node.spec.program for node in subgraph.nodes if node.spec is not None]
    values = to_tuple(<Index*>subgraph.values.data, subgraph.kinds.length)
    words = memoryview(key).cast("i").tolist()
    schedule = schedule_graph(graph.backend, GraphKey(words, values, programs))
    plan = Plan(schedule, subgraph)
    graph.planned += 1
    if len(graph.plans) >= _MOST_PLANS - 1:
        graph.plans.clear()
    if not schedule.fits_any_size:
        graph.plans[key] = _NEEDS_VALUES
        key = _with_values(key, subgraph)
    graph.plans[key] = plan
    return plan


cdef list prepare_plan(Graph graph, Plan plan, Subgraph subgraph):
    """Starts compiling a new plan's kernels side by side. Gives the Futures that its run needs."""
    if plan.run_count >= _PREPARED_RUNS:
        return None
    backend = graph.backend
    if not backend.is_current():
        with backend.made_current():
            return prepare_plan(graph, plan, subgraph)
    work = [_prepare_task(backend, <Task>task, subgraph) for task in plan.tasks]
    return [each for each in work if each is not None]


cdef object _prepare_task(backend, Task task, Subgraph subgraph):
    cdef Index offsets[_MOST_OPERANDS]
    cdef int place
    numbers = [task.inputs[place] for place in range(task.input_count)]
    for place in range(task.output_count):
        numbers.append(task.outputs[place] if task.donors[place] < 0 else task.donors[place])
    buffers = [(<Node>subgraph.nodes[number]).buffer() for number in numbers]
    _bind_task(backend, task, subgraph, offsets)
    return task.launcher.prepare(task.nest, buffers, offsets)


cdef inline int _bind_task(backend, Task task, Subgraph subgraph, Index* offsets) except -1:
    cdef int place
    if task.launcher is None:
        task.launcher = backend.launcher(task.program)
    for place in range(task.input_count + task.output_count):
        offsets[place] = (<Index*>subgraph.slots.data)[task.slots[place]]
    task.bind(subgraph)
    return 0


cdef int run_plan(Graph graph, Plan plan, Subgraph subgraph) except -1:
    backend = graph.backend
    if not plan.run_count and len(plan.tasks) > 1:
        prepare_plan(graph, plan, subgraph)
    plan.run_count = min(plan.run_count + 1, _PREPARED_RUNS)
    if backend.is_current():
        return _run_here(backend, plan, subgraph)
    with backend.made_current():
        return _run_here(backend, plan, subgraph)


cdef int _run_here(backend, Plan plan, Subgraph subgraph) except -1:
    cdef Use use
    cdef int place
    for place in range(plan.use_count):
        use = plan.uses[place]
        if use.symbol >= 0:
            use.offset = (<Index*>subgraph.values.data)[use.symbol]
        (<Node>subgraph.nodes[use.node]).count_use(use.count, use.is_element, use.offset)
    for task in plan.tasks:
        _run_task(backend, <Task>task, subgraph)
    return 0


cdef int _run_task(backend, Task task, Subgraph subgraph) except -1:
    """A kernel's results take effect together, or not at all."""
    cdef Index offsets[_MOST_OPERANDS]
    cdef const char* scalars[_MOST_OPERANDS]
    cdef Operands operands = Operands(&offsets[0], &scalars[0], False, False, False)
    cdef list nodes = subgraph.nodes, buffers = []
    cdef int place, novelty = 0
    cdef bint is_shared = False
    cdef Node node, donor
    for place in range(task.input_count):
        node = <Node>nodes[task.inputs[place]]
        if node.memory == NULL:
            node.set_buffer(backend.allocate_here(node.nbytes))
        buffers.append(node.buffer())
        novelty = max(novelty, node.novelty)
        is_shared |= node.is_shared()
    for place in range(task.output_count):
        node = <Node>nodes[task.outputs[place]]
        node.novelty = max(node.novelty, novelty)
        if task.donors[place] >= 0:
            # After a write to part of an array, the donor is what the array still holds.
            donor = <Node>nodes[task.donors[place]]
            donor.novelty, node = max(donor.novelty, node.novelty), donor
            is_shared |= node.is_shared()
        buffers.append(backend.allocate_here(node.nbytes) if node.memory == NULL else node.buffer())
    for place in range(task.scalar_count):
        scalars[place] = subgraph.scalars.data + SCALAR_BYTES * task.scalars[place]
    _bind_task(backend, task, subgraph, offsets)
    operands.is_urgent = is_shared or get_value(_is_fusing) is False
    try:
        task.launcher.run(task.nest, buffers, &operands)
    finally:
        # An input may be overwritten by now, so even after an interrupt this must not run again.
        if operands.has_run:
            for place in range(task.output_count):
                (<Node>nodes[task.outputs[place]]).set_buffer(buffers[task.input_count + place])
                (<Node>nodes[task.outputs[place]]).retire()
    if _open_profiles:
        loop = task.nest.given_loop()
        profiling.record_kernel(backend.device, task.program, loop, is_shared, operands.is_listed)
    for place in range(task.finished_count):
        nodes[task.finished[place]] = None
    return 0


cdef list list_tasks(Plan plan, Subgraph subgraph):
    """For each kernel: its Program, its loop as given and as it would run, and its offsets."""
    cdef Index* slots = <Index*>subgraph.slots.data
    cdef list tasks = []
    cdef Task task
    cdef int place
    plan.is_admitted = True  # What was listed is what will run.
    for task in plan.tasks:
        task.bind(subgraph)
        count = task.input_count + task.output_count
        offsets = [slots[task.slots[place]] for place in range(count)]
        tasks.append((task.program, task.nest.given_loop(), task.nest.loop(), offsets))
    return tasks
